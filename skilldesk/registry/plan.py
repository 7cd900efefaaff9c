"""What an admission or an edit would put in the register. Nothing here writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from posixpath import basename, dirname
from typing import TypeVar

from sqlmodel import Session, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.need_states import NeedState, state_of
from skilldesk.queue.scores import LOCAL
from skilldesk.registry.dependencies import needed_names
from skilldesk.router.entry import IndexEntry
from skilldesk.router.query.intents import intent_examples
from skilldesk.settings.load import Settings
from skilldesk.skills import frontmatter
from skilldesk.skills.collections import collection_name
from skilldesk.skills.entry import CostClass, Kind
from skilldesk.skills.facts import FactKind, of_kinds
from skilldesk.skills.files import File, digest_of, main_of
from skilldesk.skills.invocation import CODEX_POLICY, is_user_only
from skilldesk.skills.names import checked_name, free_slug, is_in_another_script, is_slug, slugify
from skilldesk.skills.needs.relinking import Place, relinked
from skilldesk.skills.routed_entry import ROUTED_FIELDS, RoutedEntry
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.records import KeptEdits
from skilldesk.store.tables import Candidate, Entry, Verdict
from skilldesk.text.display import storable

T = TypeVar("T")
# In characters, as the Agent Skills format has it.
_LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True)
class Edits:
    """A reviewer's changes. None keeps what the skill's entry has now, or else what upstream says."""

    name: str | None = None
    description: str | None = None
    repair: bool | None = None
    intents: Sequence[str] | None = None
    cost_class: str | None = None
    examples: Sequence[str] | None = None
    # Besides those that it is in.
    collections: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    entry: Entry
    upstream: list[File]
    served: list[File]
    # The same skill's entry, which this one succeeds.
    previous: Entry | None
    # Another skill's entry that has the name.
    clash: Entry | None

    @property
    def displaced(self) -> list[Entry]:
        return [entry for entry in (self.previous, self.clash) if entry]

    @property
    def is_unchanged(self) -> bool:
        if not self.previous:
            return False
        return self.previous.model_dump() | {"admitted_by": self.entry.admitted_by} == self.entry.model_dump()


@dataclass
class _TakenSlugs:
    """The register's slugs, less those that are about to be freed. It asks the database for one at a time."""

    session: Session
    freed: set[str]

    def __contains__(self, slug: object) -> bool:
        return slug not in self.freed and bool(find_one(self.session, Entry, slug=slug))


def check_policy(settings: Settings, edits: Edits) -> None:
    if edits.cost_class and edits.cost_class not in list(CostClass):
        raise SkilldeskError(f"The cost class must be one of {', '.join(CostClass)}.")
    if edits.intents:
        allowed = intent_examples(settings.router)
        for intent in edits.intents:
            if intent not in allowed:
                raise SkilldeskError(f"{intent!r} is not an intent. Use {', '.join(allowed)}, or set router.intents.")


def plan(
    session: Session, candidate: Candidate, edits: Edits, *, given_name: str = "", together: Collection[int] = ()
) -> Plan:
    """Work out the candidate's entry and the files that it would serve.

    `given_name` routes under that name as it stands, unless a person has renamed it, and edits no front matter.
    `together` are the candidates that are admitted with it.
    """
    if candidate.pruned:
        raise Conflict(f"Conflict: candidate {candidate.id} has been superseded or purged. Nothing was changed.")
    previous = find_one(session, Entry, skill_id=candidate.skill_id)
    defaults = previous or RoutedEntry(routed_name(candidate), "")
    kept = _with_new_edits(previous.edits if previous else KeptEdits(), edits, candidate)
    if given_name and not kept.renamed:
        name = checked_name(given_name)
    else:
        name = checked_name(_given(edits.name, defaults.name))
        if name != defaults.name:
            kept = replace(kept, renamed=True)
    clash = clash_of(session, name, candidate)
    displaced = [entry for entry in (previous, clash) if entry]
    if previous and previous.name == name:
        slug = previous.slug
    else:
        slug = free_slug(name, _TakenSlugs(session, {entry.slug for entry in displaced}))

    upstream = content.load_revision(session, candidate.digest)
    linked = relinked(upstream, candidate.kind, candidate.rewrites, _places(session, candidate, together))
    main = main_of(linked, candidate.kind)
    edited = _with_front_matter(main, kept, slug)
    served = [edited if file is main else file for file in linked]
    document = frontmatter.parse(edited.data)
    examples = [storable(example).strip() for example in _given(edits.examples, defaults.examples)]
    collections = set(map(collection_name, edits.collections)).union(*(entry.collections for entry in displaced))
    entry = Entry(
        name=name,
        slug=slug,
        kind=candidate.kind,
        description=document.description,
        digest=digest_of(served),
        candidate_id=candidate.id,
        skill_id=candidate.skill_id,
        admitted_by=0,
        intents=list(_given(edits.intents, defaults.intents)),
        cost_class=CostClass(_given(edits.cost_class, defaults.cost_class) or CostClass.LIGHT),
        examples=list(filter(None, examples)),
        not_for=_near_misses(session, candidate),
        user_only=is_user_only(document, next((file.data for file in served if file.path == CODEX_POLICY), b"")),
        edits=kept,
        collections=sorted(collections),
    )
    return Plan(entry, upstream, served, previous, clash)


def _near_misses(session: Session, candidate: Candidate) -> list[str]:
    """The local judge only quotes what the description rules out, which the router reads for itself."""
    verdicts = find_all(
        session, Verdict, Verdict.model != LOCAL, digest=candidate.digest, model=candidate.judged_by, failure=""
    )
    return [fact.text for verdict in verdicts[-1:] for fact in of_kinds(verdict.details.facts, FactKind.NOT_FOR)]


def clash_of(session: Session, name: str, candidate: Candidate) -> Entry | None:
    """Find the entry of another skill that has this name."""
    return find_one(session, Entry, Entry.skill_id != candidate.skill_id, name=name)


def _given(value: T | None, default: T) -> T:
    return default if value is None else value


def _with_new_edits(kept: KeptEdits, edits: Edits, candidate: Candidate) -> KeptEdits:
    if edits.description is not None:
        kept = replace(kept, description=_checked_description(edits.description, candidate))
    return replace(kept, repair=_given(edits.repair, kept.repair))


def _with_front_matter(main: File, edits: KeptEdits, slug: str) -> File:
    fields = {}
    if edits.renamed or edits.repair:
        fields["name"] = slug
    if edits.description:
        fields["description"] = edits.description
    return replace(main, data=frontmatter.edit(main.data, fields, repair=edits.repair))


def _places(session: Session, candidate: Candidate, together: Collection[int]) -> dict[str, Place]:
    """Map the path of each sibling that the candidate links to, to where it is served or will be."""
    linked = {rewrite.sibling for rewrite in candidate.rewrites if rewrite.sibling}
    return {
        need.path: _place(state_of(session, candidate, need), together)
        for need in candidate.needs
        if need.is_entry and need.path in linked
    }


def _place(state: NeedState, together: Collection[int]) -> Place:
    kind = Kind(state.need.kind)
    if state.entry:
        return Place(kind, state.entry.slug, True)
    name = routed_name(state.candidate) if state.candidate else state.need.name
    return Place(kind, slugify(name), state.need.required or state.number in together)


def plan_for(desk: Desk, number: int, edits: Edits, together: Collection[int] = ()) -> Plan:
    check_policy(desk.settings, edits)
    with desk.db.read() as session:
        return plan(session, get_candidate(session, number), edits, together=together)


def routed_name(candidate: Candidate) -> str:
    """Return the name that the candidate is admitted under, unless the person gives another."""
    folder = basename(dirname(candidate.path))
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
    needs = needed_names(session)
    entries = sorted(session.exec(select(Entry)), key=lambda entry: entry.name)
    return [index_entry(entry, needs.get(entry.name, [])) for entry in entries]


def index_entry(entry: Entry, needs: Sequence[str] = ()) -> IndexEntry:
    return IndexEntry(**entry.model_dump(include=ROUTED_FIELDS), needs=list(needs))
