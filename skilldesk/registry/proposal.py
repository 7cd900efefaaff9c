"""What a person is shown before deciding, and the record of it that binds their decision. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.queue.details import CandidateDetails, details_of, finding_line
from skilldesk.queue.rows import CandidateRow
from skilldesk.registry.batch import AdmissionBatch
from skilldesk.registry.dependencies import needed_by
from skilldesk.registry.entries import routing_changes
from skilldesk.registry.examples import with_examples
from skilldesk.registry.patches import clash_error, report_on
from skilldesk.registry.plan import Edits, Plan, needs_repair, plan_for
from skilldesk.shortlist.today import listed_for
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File
from skilldesk.store.content import files_of
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, EntryFields
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.display import one_line


@dataclass(frozen=True)
class Seen:
    """A candidate as the person had it in front of them."""

    id: int
    digest: str
    state: State
    alarms: int = 0
    # Of the edited bytes, where they were shown those too.
    served_digest: str = ""
    # Whether it comes as a need or as part of a plugin, and was not named.
    is_brought: bool = False
    # The example requests that were offered with it, in place of those in the edits.
    examples: Sequence[str] | None = None

    @classmethod
    def of(cls, candidate: Candidate | CandidateRow) -> "Seen":
        return cls(candidate.id, candidate.digest, candidate.state, candidate.alarms)

    def own_edits(self, edits: Edits) -> Edits:
        """Of the person's edits, only the collections apply to a candidate that is brought."""
        if self.is_brought:
            edits = Edits(collections=edits.collections)
        return edits if self.examples is None else replace(edits, examples=self.examples)


@dataclass
class ProposedDecision:
    """A decision on some candidates, as lines of text to confirm."""

    desk: Desk
    seen: list[Seen] = field(default_factory=list)
    # By candidate, its notices and findings, and what admitting it would change.
    about: dict[int, list[str]] = field(default_factory=dict)
    # What the person may want to do differently.
    advice: list[str] = field(default_factory=list)
    # The served digests of the entries that would be replaced.
    replacing: list[str] = field(default_factory=list)
    # Why it cannot be decided as it is, which is said once the lines have been.
    refusal: SkilldeskError | None = None

    @property
    def ids(self) -> list[int]:
        return [item.id for item in self.seen]

    @property
    def lines(self) -> list[str]:
        return [line for lines in self.about.values() for line in lines]

    def add(self, number: int, digest: str = "", *, brought_as: str = "", refuses_alarms: bool = False) -> None:
        """Its digest must start with `digest`. `brought_as` says why a candidate comes that was not named."""
        details = details_of(self.desk.db, number)
        row = details.row
        if not row.digest.startswith(digest):
            raise Conflict(f"Conflict: candidate {number} has digest {row.digest[:12]}. Look at it again.")
        heading = f"{number} {row.name} from {row.source}, digest {row.digest[:12]}"
        if refuses_alarms and row.alarms:
            raise SkilldeskError(
                f"{one_line(heading)}, {brought_as}, has an alarm. Read it with `skilldesk show {number}`, "
                "then name it too. Nothing was admitted."
            )
        self.seen.append(replace(Seen.of(row), is_brought=bool(brought_as)))
        self.about[number] = [f"{heading}; {brought_as}" if brought_as else heading, *_what_to_know(details)]

    def plan_admission(self, batch: AdmissionBatch, edits: Edits, cases: Sequence[int], *, replaces: bool) -> None:
        """Add what would be served. `cases` are the saved cases that the person picked as examples."""
        together = self.ids
        for position, item in enumerate(self.seen):
            # Admitting any other is refused, with the reason.
            if item.state in OPEN_STATES:
                own = with_examples(self.desk.db, item.id, item.own_edits(edits), [] if item.is_brought else cases)
                plan = plan_for(self.desk, item.id, own, together)
                self.seen[position] = replace(item, served_digest=plan.entry.digest, examples=own.examples)
                self._describe_files(position, plan)
                if own.examples != edits.examples:
                    self.advice += [f"Example request for {plan.entry.name}: {text}" for text in plan.entry.examples]
                self._describe(plan, replaces)
        self.advice += batch.missing
        if batch.could_bring:
            self.advice.append("--with-needs admits what waits too.")

    def _describe_files(self, position: int, plan: Plan) -> None:
        """Where the team has changed the files, the findings that count are those of the changed ones."""
        item = self.seen[position]
        lines = self.about[item.id]
        report = report_on(self.desk, plan)
        if report.patch:
            details = details_of(self.desk.db, item.id, report.patch)
            lines[1:] = _what_to_know(details)
            self.seen[position] = replace(item, alarms=details.row.alarms)
        lines += difference(plan.upstream, plan.followed.base).splitlines()
        lines += report.lines
        if plan.previous and (report.patch or plan.followed.patch):
            served = difference(files_of(self.desk.db, plan.previous.digest), plan.served).splitlines()
            lines += ["What changes in the served files:", *served] if served else ["The served files stay the same."]
        if plan.clashes and not self.refusal:
            self.refusal = clash_error(plan)

    def _describe(self, plan: Plan, replaces: bool) -> None:
        entry = plan.entry
        lines = self.about[entry.candidate_id]
        if plan.namesake and replaces:
            self.replacing.append(plan.namesake.digest)
            lines.append(f"It replaces {plan.namesake.name}, which is another skill.")
        for displaced in plan.displaced:
            lines += needed_by(self.desk.db, displaced.name)
        if entry.collections:
            lines.append(f"Collections of {entry.name}: {', '.join(entry.collections)}")
        with self.desk.db.read() as session:
            groups = listed_for(session, entry.candidate_id)
        if groups and not entry.collections:
            self.advice.append(f"{entry.name} was listed for {groups[0]}; --collection {groups[0]} puts it there.")
        if needs_repair(plan) and not entry.edits.sets_name:
            self.advice.append(f"Strict clients may refuse or rename {entry.name}; --repair fixes its front matter.")


def _what_to_know(details: CandidateDetails) -> list[str]:
    return [*details.notices, *map(finding_line, details.to_acknowledge)]


def change_lines(db: Database, entry: Entry, other: EntryFields, files: list[File]) -> list[str]:
    """Say what would change if `other`, with these files, were served in place of the entry."""
    return routing_changes(entry, other) + difference(files_of(db, entry.digest), files).splitlines()
