"""What would be called, on every key: a keyword match with the unfinished word as a prefix."""

from dataclasses import dataclass, field

from skilldesk.laptop.band.keywords import keywords_of
from skilldesk.laptop.hook.prompts import for_router, is_command, wants_no_note
from skilldesk.router.entry import IndexEntry, Result
from skilldesk.router.query.aliases import translated
from skilldesk.router.route import Router
from skilldesk.settings.routing import TypeaheadSettings
from skilldesk.skills.entry import Kind
from skilldesk.text import words
from skilldesk.text.display import counted

DETAIL_ROWS = 8
_MOST_WORDS = 24
_LAST_CHARACTERS = 400

LABELS = {
    "en": {
        "empty": "Type a request to see what would be called.",
        "short": "Keep typing: too short to match.",
        "command": "Commands are not matched. +NAME asks for an entry by name.",
        "unmatched": "No keyword matches.",
        "keywords": "keyword match",
        "asking": "deciding…",
        "decided": "decided by {by}",
        "options": "close options, by {by}",
        "nothing": "nothing needed ({by})",
        "unavailable": "decision unavailable",
        "keys": "Enter sends · Tab details · Ctrl-C quits",
        "skill": "skill",
        "agent": "subagent",
        "mcp-tool": "tool",
        "doc": "doc",
        "skills": "skills",
        "agents": "subagents",
        "mcp-tools": "tools",
        "docs": "docs",
        "no entries": "nothing on offer",
        "details": "details",
        "not arriving": "revocations are not arriving: run `skilldesk doctor`",
        "unreachable": "skilldesk cannot reach its local router. Run `skilldesk doctor`.",
    },
    "es": {
        "empty": "Escribe una petición para ver qué se usaría.",
        "short": "Sigue escribiendo: aún es muy corta.",
        "command": "No se buscan comandos. +NOMBRE pide una entrada por su nombre.",
        "unmatched": "Ninguna palabra coincide.",
        "keywords": "coincidencia de palabras",
        "asking": "decidiendo…",
        "decided": "decidido por {by}",
        "options": "opciones parecidas, según {by}",
        "nothing": "no hace falta nada ({by})",
        "unavailable": "decisión no disponible",
        "keys": "Intro envía · Tab detalles · Ctrl-C sale",
        "skill": "skill",
        "agent": "subagente",
        "mcp-tool": "herramienta",
        "doc": "documento",
        "skills": "skills",
        "agents": "subagentes",
        "mcp-tools": "herramientas",
        "docs": "documentos",
        "no entries": "nada disponible",
        "details": "detalles",
        "not arriving": "no llegan las revocaciones: ejecuta `skilldesk doctor`",
        "unreachable": "skilldesk no encuentra su enrutador local. Ejecuta `skilldesk doctor`.",
        "override": "tu petición",
        "Claude Code's small model": "el modelo pequeño de Claude Code",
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
    # How many entries of each kind could be shown.
    offered: dict[Kind, int] = field(default_factory=dict)

    @property
    def is_routable(self) -> bool:
        return self.reason in ("", "unmatched")


def suggest(router: Router, draft: str, options: TypeaheadSettings, rows: int = 0) -> Band:
    draft = draft[: router.options.request_bytes]
    table = keywords_of(router.index)
    shown = table.shown(router.policy, options.subagents)
    if not draft.strip():
        return Band(reason="empty", offered=shown.counts)
    if wants_no_note(draft) or is_command(draft):
        return Band(reason="command", offered=shown.counts)
    typed = words.WORD.findall(translated(words.prose(draft)[-_LAST_CHARACTERS:], router.options.aliases).lower())
    # Chinese and Japanese have no spaces to count words by.
    is_short = len(typed) < options.least_words and len(words.stems(" ".join(typed))) < options.least_words
    if is_short and for_router(draft) == draft:
        return Band(reason="short", offered=shown.counts)
    hits = {word: table.hits(word, False) for word in typed[-_MOST_WORDS:]}
    if typed and draft[-1].isalnum() and len(typed[-1]) > 1:
        hits[typed[-1]] = table.hits(typed[-1], True)
    rows, whole = rows or options.rows, sum(hit.rarity for hit in hits.values()) or 1
    found = []
    for number in table.best(hits.values(), shown, 3 * rows):
        matched = [word for word, hit in hits.items() if number in hit.holders]
        found.append((sum(hits[word].rarity for word in matched) / whole, router.index.entries[number], matched))
    found.sort(key=lambda row: -row[0])
    best = [_row(entry, round(strength, 2), matched) for strength, entry, matched in found[:rows]]
    return Band(best, "" if best else "unmatched", shown.counts)


def _row(entry: IndexEntry, strength: float, matched: list[str]) -> BandRow:
    return BandRow(entry.name, entry.kind, entry.description, strength, matched)


def with_picks(router: Router, band: Band, result: Result | None) -> list[BandRow]:
    """The band's rows, led by the router's picks, which need share no keyword with the draft."""
    rows = {row.name: row for row in band.rows}
    entries = [entry for name in (result.picks if result else []) if (entry := router.entry(name))]
    picked = [rows.pop(entry.name, _row(entry, 0, [])) for entry in entries]
    return [*picked, *rows.values()][: max(len(band.rows), len(picked))]


def footer(state: str, result: Result | None, language: str) -> str:
    labels = LABELS[language]
    if not result:
        return labels[state]
    label = {"run": "decided", "ask": "options", "none": "nothing"}[result.outcome]
    return labels[label].format(by=labels.get(result.decided_by, result.decided_by))


def tally(band: Band, language: str) -> str:
    labels = LABELS[language]
    counts = (counted(number, labels[kind], labels[f"{kind}s"]) for kind, number in band.offered.items())
    return " · ".join(counts) or labels["no entries"]
