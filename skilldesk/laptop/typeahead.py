"""What would be called, on every key: a keyword match with the unfinished word as a prefix."""

from dataclasses import dataclass, field

from skilldesk.router.aliases import translated
from skilldesk.router.entry import Result
from skilldesk.router.policy import Policy
from skilldesk.router.route import Router
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.skills import words
from skilldesk.skills.entry import Kind

DETAIL_ROWS = 8
_MOST_WORDS = 24
_COMPLETIONS = 8

LABELS = {
    "en": {
        "empty": "Type a request to see what would be called.",
        "short": "Keep typing: too short to match.",
        "command": "A draft that starts with /, ! or # is not matched.",
        "unmatched": "No keyword matches.",
        "keywords": "keyword match",
        "asking": "asking…",
        "decided": "decided by {by}",
        "options": "close options, by {by}",
        "nothing": "nothing needed ({by})",
        "unavailable": "decision unavailable",
        "keys": "Enter sends · Tab details · Ctrl-C quits",
        "skill": "skill",
        "agent": "subagent",
        "mcp-tool": "tool",
        "doc": "doc",
    },
    "es": {
        "empty": "Escribe una petición para ver qué se usaría.",
        "short": "Sigue escribiendo: aún es muy corta.",
        "command": "No se buscan borradores que empiezan por /, ! o #.",
        "unmatched": "Ninguna palabra coincide.",
        "keywords": "coincidencia de palabras",
        "asking": "consultando…",
        "decided": "decidido por {by}",
        "options": "opciones parecidas, según {by}",
        "nothing": "no hace falta nada ({by})",
        "unavailable": "decisión no disponible",
        "keys": "Intro envía · Tab detalles · Ctrl-C sale",
        "skill": "skill",
        "agent": "subagente",
        "mcp-tool": "herramienta",
        "doc": "documento",
        "local index": "el índice local",
        "keywords alone": "solo palabras clave",
    },
}


@dataclass(frozen=True)
class BandRow:
    name: str
    kind: Kind
    description: str
    strength: float
    matched: list[str]

    @property
    def meter(self) -> str:
        filled = max(1, round(5 * self.strength))
        return "█" * filled + "░" * (5 - filled)


@dataclass(frozen=True)
class Band:
    rows: list[BandRow] = field(default_factory=list)
    # Why there are no rows, as a key of LABELS.
    reason: str = ""

    @property
    def is_routable(self) -> bool:
        return self.reason in ("", "unmatched")


def suggest(router: Router, draft: str, options: TypeaheadSettings, rows: int = 0) -> Band:
    draft = draft[: router.options.request_bytes]
    if not draft.strip():
        return Band(reason="empty")
    if draft.lstrip()[0] in "/!#":
        return Band(reason="command")
    typed = words.WORD.findall(translated(words.prose(draft), router.options.aliases).lower())
    if max(len(typed), len(words.stems(" ".join(typed[:4])))) < options.least_words:
        return Band(reason="short")
    index, rows = router.index, rows or options.rows
    stems_of = {word: words.stems(word) for word in typed[-_MOST_WORDS:]}
    if typed and draft[-1].isalnum() and len(typed[-1]) > 1:
        completions = index.searcher.terms_with_prefix("head", words.plain(typed[-1]), limit=_COMPLETIONS)
        stems_of[typed[-1]] += [stem for stem, _ in completions] + _stems_already_passed(router, typed[-1])
    weights = {stem: 1.0 if rank == 0 else 0.7 for stems in stems_of.values() for rank, stem in enumerate(stems)}
    rarity = {word: max(map(index.rarity, stems[:2])) for word, stems in stems_of.items() if stems}
    policy, found = Policy(router.options, router.withdrawn), []

    def is_shown(number: int) -> bool:
        return policy.suggests(entry := index.entries[number]) and (options.subagents or entry.kind != Kind.AGENT)

    shown = list(filter(is_shown, hits := index.search("head", weights, 3 * rows)))
    if len(shown) < rows and len(hits) == 3 * rows:
        shown = list(filter(is_shown, index.search("head", weights, len(index.entries))))[: 3 * rows]
    for number in shown:
        entry, head = index.entries[number], index.head(number)
        matched = [word for word, stems in stems_of.items() if any(f" {stem} " in head for stem in stems)]
        strength = sum(rarity[word] for word in matched) / (sum(rarity.values()) or 1)
        found.append(BandRow(entry.name, entry.kind, entry.description, round(strength, 2), matched))
    found.sort(key=lambda row: -row.strength)
    return Band(found[:rows], "" if found else "unmatched")


def _stems_already_passed(router: Router, unfinished: str) -> list[str]:
    """`presentat` is longer than `present`, the stem of the word that it will become."""
    shorter = (unfinished[:length] for length in range(len(unfinished) - 1, max(4, len(unfinished) - 5), -1))
    return [stem for stem in shorter if router.index.searcher.doc_freq("head", stem)][:1]


def with_picks(router: Router, band: Band, result: Result | None) -> list[BandRow]:
    """The band's rows, led by the router's picks, which need share no keyword with the draft."""
    rows = {row.name: row for row in band.rows}
    entries = [entry for name in (result.picks if result else []) if (entry := router.entry(name))]
    picked = [rows.pop(entry.name, BandRow(entry.name, entry.kind, entry.description, 0, [])) for entry in entries]
    return [*picked, *rows.values()][: max(len(band.rows), len(picked))]


def footer(state: str, result: Result | None, language: str) -> str:
    labels = LABELS[language]
    if not result:
        return labels[state]
    label = {"run": "decided", "ask": "options", "none": "nothing"}[result.outcome]
    return labels[label].format(by=labels.get(result.decided_by, result.decided_by))
