"""What an admission or an edit would put in the register. Nothing here writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sqlmodel import Session, select

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import get_candidate
from skilldesk.queue.patches.following import Followed, Naming, follow, routed_name
from skilldesk.queue.patches.merging import Clash, Side, by_path
from skilldesk.queue.scores import LOCAL
from skilldesk.registry.dependencies import needed_names
from skilldesk.registry.file_edits import FileEdits, edited_document, with_description, with_file_edits
from skilldesk.router.entry import IndexEntry
from skilldesk.router.query.intents import intent_examples
from skilldesk.settings.load import Settings
from skilldesk.skills import frontmatter
from skilldesk.skills.collections import collection_name
from skilldesk.skills.entry import CostClass, Kind, main_file
from skilldesk.skills.facts import FactKind, of_kinds
from skilldesk.skills.files import File, digest_of, main_of
from skilldesk.skills.invocation import CODEX_POLICY, is_user_only
from skilldesk.skills.names import checked_name, free_slug
from skilldesk.skills.routed_entry import ROUTED_FIELDS, RoutedEntry
from skilldesk.store.desk import Desk
from skilldesk.store.queries import find_all, find_one
from skilldesk.store.records import NameEdits
from skilldesk.store.tables import Candidate, Decision, Entry, Source, Verdict
from skilldesk.store.vocabulary import Action
from skilldesk.text.display import storable

T = TypeVar("T")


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
    files: FileEdits = field(default_factory=dict)
    # Whose lines are served where an update clashes with the team's change.
    side: Side | None = None
    # Whether the team's earlier changes to the files are dropped.
    drops_patch: bool = False
    # The digest that its entry served when `files` were begun, or '' if it had no entry.
    made_on: str | None = None


@dataclass(frozen=True)
class Plan:
    entry: Entry
    followed: Followed
    served: list[File]
    # The same skill's entry, which this one succeeds.
    previous: Entry | None
    # Another skill's entry that has the name.
    namesake: Entry | None
    # Those that no person has settled. The plan then serves the team's side, and must not be carried out.
    clashes: list[Clash]

    @property
    def upstream(self) -> list[File]:
        return self.followed.upstream

    @property
    def is_patched(self) -> bool:
        return self.served != self.followed.base

    @property
    def displaced(self) -> list[Entry]:
        return [entry for entry in (self.previous, self.namesake) if entry]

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
    if edits.made_on not in (None, previous.digest if previous else ""):
        raise Conflict(
            "Conflict: its files have changed since these edits were begun. Copy your text, and discard them."
        )
    defaults = previous or RoutedEntry(routed_name(candidate), "")
    kept = previous.edits if previous else NameEdits()
    edits = _with_typed_name(edits, candidate, previous)
    kept = replace(kept, repair=_given(edits.repair, kept.repair))
    if given_name and not kept.renamed:
        name = checked_name(given_name)
    else:
        name = checked_name(_given(edits.name, defaults.name))
        if name != defaults.name:
            kept = replace(kept, renamed=True)
    namesake = namesake_of(session, name, candidate)
    displaced = [entry for entry in (previous, namesake) if entry]
    if previous and previous.name == name:
        slug = previous.slug
    else:
        slug = free_slug(name, _TakenSlugs(session, {entry.slug for entry in displaced}))

    naming = Naming(candidate.kind, slug, kept)
    followed = follow(session, candidate, previous, naming, together)
    served = naming.applied(_edited(followed, edits, candidate.kind))
    document = frontmatter.parse(main_of(served, candidate.kind).data)
    examples = [storable(example).strip() for example in _given(edits.examples, defaults.examples)]
    collections = set(map(collection_name, edits.collections)).union(*(entry.collections for entry in displaced))
    collections.update(_collection_of_source(session, candidate, previous))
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
    is_settled = edits.side or edits.drops_patch
    clashes = [] if is_settled else [clash for clash in followed.merge.clashes if clash.path not in edits.files]
    return Plan(entry, followed, served, previous, namesake, clashes)


def _with_typed_name(edits: Edits, candidate: Candidate, previous: Entry | None) -> Edits:
    """Changing the name in the main file renames the entry."""
    main = edits.files.get(main_file(candidate.kind))
    typed = edited_document(main).name if main else ""
    unchanged = previous.slug if previous and previous.edits.sets_name else candidate.name
    return replace(edits, name=typed) if edits.name is None and typed not in ("", unchanged) else edits


def _edited(followed: Followed, edits: Edits, kind: Kind) -> list[File]:
    base = by_path(followed.base)
    merged = followed.merge.theirs if edits.side == Side.THEIRS else followed.merge.ours
    files = dict(base if edits.drops_patch else merged)
    if edits.files:
        files = with_file_edits(files, edits.files, followed.merge, kind)
    if edits.description is not None:
        main = main_file(kind)
        files[main] = with_description(files[main], base[main], edits.description)
    return list(files.values())


def _collection_of_source(session: Session, candidate: Candidate, previous: Entry | None) -> list[str]:
    """What is admitted from the team's source joins its collection, unless a person has taken it out of that."""
    name = session.get_one(Source, candidate.source_id).collection
    if name and previous:
        removals = find_all(session, Decision, action=Action.COLLECTION_REMOVE, name=name)
        left = {before.skill_id for removal in removals for before, _ in removal.entries.values() if before}
        if previous.candidate_id == candidate.id or previous.skill_id in left:
            return []
    return [name] if name else []


def _near_misses(session: Session, candidate: Candidate) -> list[str]:
    """The local judge only quotes what the description rules out, which the router reads for itself."""
    verdicts = find_all(
        session, Verdict, Verdict.model != LOCAL, digest=candidate.digest, model=candidate.judged_by, failure=""
    )
    return [fact.text for verdict in verdicts[-1:] for fact in of_kinds(verdict.details.facts, FactKind.NOT_FOR)]


def namesake_of(session: Session, name: str, candidate: Candidate) -> Entry | None:
    """Find the entry of another skill that has this name."""
    return find_one(session, Entry, Entry.skill_id != candidate.skill_id, name=name)


def _given(value: T | None, default: T) -> T:
    return default if value is None else value


def plan_for(desk: Desk, number: int, edits: Edits, together: Collection[int] = ()) -> Plan:
    check_policy(desk.settings, edits)
    with desk.db.read() as session:
        return plan(session, get_candidate(session, number), edits, together=together)


def needs_repair(plan: Plan) -> bool:
    """Whether strict clients would refuse the upstream front matter, or find the skill under another name."""
    document = frontmatter.parse(main_of(plan.upstream, plan.entry.kind).data)
    return document.needs_quoting or document.starts_late or document.name != plan.entry.slug


def index_entries(session: Session) -> list[IndexEntry]:
    needs = needed_names(session)
    entries = sorted(session.exec(select(Entry)), key=lambda entry: entry.name)
    return [index_entry(entry, needs.get(entry.name, [])) for entry in entries]


def index_entry(entry: Entry, needs: Sequence[str] = ()) -> IndexEntry:
    return IndexEntry(**entry.model_dump(include=ROUTED_FIELDS), needs=list(needs))
