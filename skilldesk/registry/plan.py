"""What an admission or an edit would put in the register. Nothing here writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.need_states import state_of
from skilldesk.registry.dependencies import needed_names
from skilldesk.router.entry import IndexEntry
from skilldesk.router.query.intents import intent_examples
from skilldesk.settings.load import Settings
from skilldesk.skills import frontmatter
from skilldesk.skills.collections import collection_name
from skilldesk.skills.entry import ROUTED_FIELDS, CostClass, Kind, RoutedEntry
from skilldesk.skills.files import File, digest_of, main_of
from skilldesk.skills.invocation import CODEX_POLICY, is_user_only
from skilldesk.skills.names import checked_name, free_slug, is_in_another_script, is_slug, slugify
from skilldesk.skills.needs.relinking import Place, relinked
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.records import KeptEdits
from skilldesk.store.tables import Candidate, Entry
from skilldesk.text.display import storable

_LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True)
class Edits:
    """None keeps what the skill's entry has now, or else what upstream says."""

    name: str | None = None
    description: str | None = None
    repair: bool | None = None
    intents: Sequence[str] | None = None
    cost_class: str | None = None
    examples: Sequence[str] | None = None
    # Besides those that it is in.
    collections: Sequence[str] = ()

    def passed_on(self) -> "Edits":
        """What also applies to the skills that come along."""
        return Edits(collections=self.collections)


@dataclass(frozen=True)
class Plan:
    entry: Entry
    upstream: list[File]
    served: list[File]
    # The same skill's entry, which this one succeeds; and another skill's that has the name.
    previous: Entry | None
    clash: Entry | None

    @property
    def is_unchanged(self) -> bool:
        ignored = {"admitted_by"}
        return bool(
            self.previous and self.previous.model_dump(exclude=ignored) == self.entry.model_dump(exclude=ignored)
        )


class _Slugs:
    def __init__(self, session: Session, freed: Sequence[Entry | None]) -> None:
        self._session, self._freed = session, {entry.slug for entry in freed if entry}

    def __contains__(self, slug: object) -> bool:
        return slug not in self._freed and bool(
            self._session.exec(select(Entry.name).where(Entry.slug == slug)).first()
        )


def check_policy(settings: Settings, edits: Edits) -> None:
    if edits.cost_class and edits.cost_class not in list(CostClass):
        raise SkilldeskError(f"The cost class must be one of {', '.join(CostClass)}.")
    known = intent_examples(settings.router) if edits.intents else {}
    if unknown := [intent for intent in edits.intents or [] if intent not in known]:
        raise SkilldeskError(f"{unknown[0]!r} is not an intent. Use {', '.join(known)}, or set router.intents.")


def plan(
    session: Session, candidate: Candidate, edits: Edits, *, given_name: str = "", together: Collection[int] = ()
) -> Plan:
    """`given_name` routes under that name as it stands, unless a person has renamed it, and edits no front matter.

    `together` are the candidates that are admitted with it.
    """
    if candidate.pruned:
        raise Conflict(f"Conflict: candidate {candidate.id} has been superseded or purged. Nothing was changed.")
    previous = session.exec(select(Entry).where(Entry.skill_id == candidate.skill_id)).first()
    kept = previous.edits if previous else KeptEdits()
    given_name = "" if kept.renamed else given_name
    default_name = previous.name if previous else routed_name(candidate)
    name = checked_name(given_name or (default_name if edits.name is None else edits.name))
    clash = session.get(Entry, name)
    clash = clash if clash and clash.skill_id != candidate.skill_id else None
    slug = previous.slug if previous and previous.name == name else free_slug(name, _Slugs(session, [previous, clash]))
    if name != default_name and not given_name:
        kept = replace(kept, renamed=True)
    if edits.repair is not None:
        kept = replace(kept, repair=edits.repair)
    if edits.description is not None:
        kept = replace(kept, description=_checked_description(edits.description, candidate))
    changes = {"name": slug} if kept.renamed or kept.repair else {}
    changes |= {"description": kept.description} if kept.description else {}
    upstream = content.load_revision(session, candidate.digest)
    linked = relinked(upstream, candidate.kind, candidate.rewrites, _places(session, candidate, together))
    main = main_of(linked, candidate.kind)
    edited = replace(main, data=frontmatter.edit(main.data, changes, repair=kept.repair))
    served = [edited if file is main else file for file in linked]
    document = frontmatter.parse(edited.data)
    was = previous or RoutedEntry(name, "")
    examples = was.examples if edits.examples is None else edits.examples
    inherited = [name for entry in (previous, clash) if entry for name in entry.collections]

    entry = Entry(
        name=name,
        slug=slug,
        kind=candidate.kind,
        description=document.description,
        digest=digest_of(served),
        candidate_id=candidate.id,
        skill_id=candidate.skill_id,
        admitted_by=0,
        intents=list(was.intents if edits.intents is None else edits.intents),
        cost_class=was.cost_class if edits.cost_class is None else CostClass(edits.cost_class or CostClass.LIGHT),
        examples=[text for example in examples if (text := storable(example).strip())],
        user_only=is_user_only(document, next((file.data for file in served if file.path == CODEX_POLICY), b"")),
        edits=kept,
        collections=sorted({*inherited, *map(collection_name, edits.collections)}),
    )
    return Plan(entry, upstream, served, previous, clash)


def _places(session: Session, candidate: Candidate, together: Collection[int]) -> dict[str, Place]:
    """Where each sibling that it links to is served, or will be."""
    linked, places = {rewrite.sibling for rewrite in candidate.rewrites}, {}
    for need in (need for need in candidate.needs if need.is_entry and need.path and need.path in linked):
        state = state_of(session, candidate, need)
        is_coming = bool(state.candidate and state.candidate.id in together)
        slug = (
            state.entry.slug if state.entry else slugify(routed_name(state.candidate) if state.candidate else need.name)
        )
        places[need.path] = Place(Kind(need.kind), slug, need.required or is_coming or bool(state.entry))
    return places


def plan_for(desk: Desk, number: int, edits: Edits, together: Collection[int] = ()) -> Plan:
    check_policy(desk.settings, edits)
    with desk.db.read() as session:
        return plan(session, get_candidate(session, number), edits, together=together)


def routed_name(candidate: Candidate) -> str:
    folder = candidate.path.rpartition("/")[0].rpartition("/")[2]
    if is_in_another_script(candidate.name):
        return folder if is_slug(folder) else candidate.name
    return candidate.name if is_slug(candidate.name) else slugify(candidate.name, folder)


def needs_repair(plan: Plan) -> bool:
    """Whether strict clients would refuse the upstream front matter, or find the skill under another name."""
    document = frontmatter.parse(main_of(plan.upstream, plan.entry.kind).data)
    return document.needs_quoting or document.starts_late or document.name != plan.entry.slug


def _checked_description(text: str, candidate: Candidate) -> str:
    text = storable(text).replace("\r\n", "\n").strip()
    if text == candidate.description:
        return ""
    if not 0 < len(text) <= _LONGEST_DESCRIPTION:
        raise SkilldeskError(f"A description must be 1 to {_LONGEST_DESCRIPTION:,} characters.")
    return text


def index_entries(session: Session) -> list[IndexEntry]:
    needs, entries = needed_names(session), sorted(session.exec(select(Entry)), key=lambda entry: entry.name)
    return [index_entry(entry, needs.get(entry.name, [])) for entry in entries]


def index_entry(entry: Entry, needs: Sequence[str] = ()) -> IndexEntry:
    return IndexEntry(**entry.model_dump(include=ROUTED_FIELDS), needs=list(needs))
