"""Upstream changes to what the register holds: what kind each is, and how large."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.queue.scores import merit
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding
from skilldesk.skills.text import counted
from skilldesk.store import content
from skilldesk.store.tables import Candidate, Entry, Skill, Source
from skilldesk.store.vocabulary import SourceResult, Standing, State

# Above both of these, a change is a rewrite; above the last alone, too long to read among others.
_FEW_LINES, _SMALL_SHARE, _MOST_LINES = 10, 0.3, 60
_FALL = 5
_PROSE = (".md", ".mdx", ".txt", ".rst")


class Change(StrEnum):
    NEW_FINDING = "new finding"
    NEW_SCRIPT = "new script"
    CHANGED_SCRIPT = "changed script"
    OTHER_FILES = "other files"
    SCORE_FELL = "score fell"
    RENAMED = "renamed"
    REWRITE = "rewrite"
    WORDING = "wording"


@dataclass(frozen=True)
class Update:
    id: int
    entry: str
    # Its name upstream.
    name: str
    digest: str
    changes: list[Change]
    added: int
    removed: int
    diff: str

    @property
    def is_small(self) -> bool:
        """Whether a few lines of a combined diff show all that there is to know."""
        return self.changes == [Change.WORDING]

    @property
    def summary(self) -> str:
        kinds = (f"renamed to {self.name}" if change == Change.RENAMED else change for change in self.changes)
        return f"{', '.join(kinds)}; +{self.added:,} −{counted(self.removed, 'line')}"

    @property
    def why(self) -> str:
        return f"An update to {self.entry}: {self.summary}."


def new_findings(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """A finding that has only moved to another line is not new."""

    def essence(finding: Finding) -> tuple[str, ...]:
        return finding.rule, finding.severity, finding.file, finding.evidence

    known = set(map(essence, before))
    return [finding for finding in after if essence(finding) not in known]


def waiting_updates(session: Session) -> list[Update]:
    rows = session.exec(
        select(Candidate, Entry)
        .join(Entry, col(Entry.skill_id) == Candidate.skill_id)
        .join(Source, col(Source.id) == Candidate.source_id)
        .where(Candidate.state == State.WAITING, Source.standing != Standing.BLOCKED)
        .where(col(Candidate.skill_id).in_(select(Entry.skill_id)))
        .order_by(col(Candidate.id))
    )
    return [_update(session, candidate, entry) for candidate, entry in rows.all()]


def _update(session: Session, candidate: Candidate, entry: Entry) -> Update:
    admitted = session.get_one(Candidate, entry.candidate_id)
    revisions = content.load_revisions(session, [admitted.digest, candidate.digest])
    before, after = revisions.get(admitted.digest, []), revisions.get(candidate.digest, [])
    diff = difference(before, after)
    added, removed = (sum(line.startswith(sign) for line in diff.split("\n")) for sign in "+-")
    lines, size = sum(file.data.count(b"\n") + 1 for file in before), max(added, removed)
    known = {file.path for file in before}
    touched = [file for file in after if file not in before]
    unseen = new_findings(admitted.findings, candidate.findings)
    scripts = {finding.file for finding in candidate.findings if finding.rule == "script"}
    is_rewrite = size > _MOST_LINES or (size > _FEW_LINES and size > _SMALL_SHARE * lines)
    found = {
        # Findings that have not been looked for yet count as new.
        Change.NEW_FINDING: not candidate.rules or any(f.rule != "script" for f in unseen),
        Change.NEW_SCRIPT: any(file.path in scripts - known for file in touched),
        Change.CHANGED_SCRIPT: any(file.path in scripts & known for file in touched),
        Change.OTHER_FILES: any(file.path not in scripts and not _is_prose(file) for file in touched),
        Change.SCORE_FELL: candidate.judged_by == admitted.judged_by and merit(candidate) <= merit(admitted) - _FALL,
        Change.RENAMED: candidate.name != admitted.name,
        Change.REWRITE: is_rewrite,
    }
    changes = [change for change, holds in found.items() if holds] or [Change.WORDING]
    return Update(candidate.id, entry.name, candidate.name, candidate.digest, changes, added, removed, diff)


def _is_prose(file: File) -> bool:
    return file.path.lower().endswith(_PROSE) and not file.is_binary


def gone_upstream(session: Session) -> list[str]:
    """A sentence for each entry whose skill is no longer at its source."""
    is_gone = col(Skill.gone) | (col(Source.result) == SourceResult.GONE)
    rows = session.exec(
        select(Entry.name, Source.location)
        .join(Skill, col(Skill.id) == Entry.skill_id)
        .join(Source, col(Source.id) == Skill.source_id)
        .where(is_gone)
        .order_by(col(Entry.name))
    )
    return [f"{name} was deleted from {source}. It is served as admitted until you revoke it." for name, source in rows]
