"""Upstream changes to what the register holds: what kind each is, and how large."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.queue.changes import wake_snoozed
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.patches.following import Naming, follow, patches_of_skill
from skilldesk.queue.patches.removed import RemovedLines
from skilldesk.queue.revoked_files import findings_now
from skilldesk.queue.updates.comparison import FileComparison, compare
from skilldesk.skills.entry import main_file
from skilldesk.skills.findings import Finding, alarms_among, new_findings
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Entry, Skill, Source
from skilldesk.store.vocabulary import SourceResult, Standing, State
from skilldesk.text.display import counted

# A fall of this many points is worth a reviewer's notice.
_SCORE_FALL = 5
_MOST_REMEMBERED = 2000
_SCRIPT_RULE = "script"


class Change(StrEnum):
    CLASH = "clashes with the team's change"
    ADOPTED = "adopts the team's change"
    NEW_FINDING = "new finding"
    NEW_SCRIPT = "new script"
    CHANGED_SCRIPT = "changed script"
    NEW_CAPABILITY = "new command, path or secret"
    NEW_NEED = "new need"
    FRONT_MATTER = "front matter"
    BINARY = "binary file"
    CONFIGURATION = "configuration"
    NEW_LICENCE = "new licence"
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
    alarms: int
    changes: list[Change]
    added: int
    removed: int
    # Empty for a long one, which `show` has.
    diff: str
    # Whether the team's change is merged into what would be served.
    keeps_patch: bool = False

    @property
    def is_small(self) -> bool:
        """Whether a few lines of a combined diff show all that there is to know. An old alarm needs its reason."""
        return self.changes == [Change.WORDING] and not self.alarms

    @property
    def summary(self) -> str:
        kinds = (f"renamed to {self.name}" if change == Change.RENAMED else change for change in self.changes)
        kept = "; the team's change is kept" if self.keeps_patch else ""
        return f"{', '.join(kinds)}; +{self.added:,} −{counted(self.removed, 'line')}{kept}"

    @property
    def why(self) -> str:
        return f"An update to {self.entry}: {self.summary}."


_WAITING = (
    select(Candidate, Entry)
    .join(Entry, col(Entry.skill_id) == Candidate.skill_id)
    .join_from(Candidate, Source)
    # Worded so that the database starts from the entries, and not from all that waits.
    .where(col(Candidate.skill_id).in_(select(Entry.skill_id)), col(Candidate.state).concat("") == State.WAITING)
    .where(Source.standing != Standing.BLOCKED)
    .order_by(col(Candidate.id))
)


def update_ids(db: Database) -> list[int]:
    wake_snoozed(db)
    with db.read() as session:
        return [candidate.id for candidate, _ in session.exec(_WAITING)]


def waiting_updates(session: Session) -> list[Update]:
    rows = session.exec(_WAITING).all()
    if not rows:
        return []
    facts = FreshnessFacts(session)
    return [_update(session, candidate, entry, facts) for candidate, entry in rows]


def combined_diff(updates: Sequence[Update]) -> str:
    """Join the diffs, with each file's path under its entry's name."""
    diffs = [f"\n{update.diff}".replace("\n=== ", f"\n=== {update.entry}/") for update in updates]
    return "".join(diffs).removeprefix("\n")


# By the two digests. The list is looked over after every decision, and comparing is most of what that costs.
_comparisons: dict[tuple[str, str], FileComparison] = {}


def _compare(session: Session, admitted: Candidate, update: Candidate) -> FileComparison:
    digests = (admitted.digest, update.digest)
    comparison = _comparisons.get(digests)
    if not comparison:
        if len(_comparisons) >= _MOST_REMEMBERED:
            _comparisons.clear()
        revisions = content.load_revisions(session, digests)
        before, after = (revisions.get(digest, []) for digest in digests)
        comparison = compare(before, after, main_file(update.kind))
        _comparisons[digests] = comparison
    return comparison


def _needs(candidate: Candidate) -> set[tuple[str, str, bool]]:
    return {(need.kind, need.name, need.required) for need in candidate.needs}


@dataclass(frozen=True)
class _Patched:
    # An estimate. The rules read the merged files when it is admitted.
    alarms: int
    has_clash: bool = False
    is_adopted: bool = False
    is_kept: bool = False


def _with_patch(session: Session, candidate: Candidate, entry: Entry, alarms: list[Finding]) -> _Patched:
    if not patches_of_skill(session, entry.skill_id):
        return _Patched(len(alarms))
    try:
        followed = follow(session, candidate, entry, Naming(candidate.kind, entry.slug, entry.edits))
    except SkilldeskError:
        # One update must not take the whole list down. Opening it gives the cause.
        return _Patched(len(alarms), has_clash=True)
    merged = followed.merge
    removed = RemovedLines(followed.upstream, followed.base, list(merged.ours.values()))
    own_alarms = alarms_among(followed.patch.findings) if followed.patch else []
    return _Patched(
        max(len(removed.without(alarms)), len(own_alarms)),
        has_clash=bool(merged.clashes),
        is_adopted=followed.is_adopted or followed.is_partly_adopted,
        is_kept=bool(followed.patch) and not (merged.clashes or followed.is_adopted),
    )


def _update(session: Session, candidate: Candidate, entry: Entry, facts: FreshnessFacts) -> Update:
    admitted = session.get_one(Candidate, entry.candidate_id)
    files = _compare(session, admitted, candidate)
    findings = findings_now(session, candidate)
    scripts = {finding.file for finding in admitted.findings + findings if finding.rule == _SCRIPT_RULE}
    new_scripts = scripts & files.new_paths
    has_new_finding = any(finding.rule != _SCRIPT_RULE for finding in new_findings(admitted.findings, findings))
    patched = _with_patch(session, candidate, entry, alarms_among(findings))
    fall = facts.merit(admitted) - facts.merit(candidate)
    found = {
        Change.CLASH: patched.has_clash,
        Change.ADOPTED: patched.is_adopted,
        # Findings that have not been looked for yet count as new.
        Change.NEW_FINDING: has_new_finding or not candidate.rules,
        Change.NEW_SCRIPT: new_scripts,
        Change.CHANGED_SCRIPT: scripts & files.changed_paths,
        Change.NEW_CAPABILITY: files.has_new_capability and not (has_new_finding or new_scripts),
        Change.NEW_NEED: _needs(candidate) - _needs(admitted),
        Change.FRONT_MATTER: files.changes_front_matter,
        Change.BINARY: files.binary_paths,
        Change.CONFIGURATION: files.not_prose_paths - scripts - files.binary_paths,
        Change.NEW_LICENCE: candidate.licence != admitted.licence,
        Change.SCORE_FELL: candidate.judged_by == admitted.judged_by and fall >= _SCORE_FALL,
        Change.RENAMED: candidate.name != admitted.name,
        Change.REWRITE: files.is_rewrite,
    }
    return Update(
        id=candidate.id,
        entry=entry.name,
        name=candidate.name,
        digest=candidate.digest,
        alarms=patched.alarms,
        changes=[change for change, holds in found.items() if holds] or [Change.WORDING],
        added=files.added,
        removed=files.removed,
        diff=files.diff,
        keeps_patch=patched.is_kept,
    )


@dataclass(frozen=True)
class DeletedUpstream:
    entry: str
    source: str

    @property
    def notice(self) -> str:
        return f"{self.entry} was deleted from {self.source}. It is served as admitted until you revoke it."


def gone_upstream(session: Session) -> list[DeletedUpstream]:
    is_gone = col(Skill.gone) | (col(Source.result) == SourceResult.GONE)
    query = select(Entry.name, Source.location).join_from(Entry, Skill).join(Source).where(is_gone).order_by(Entry.name)
    return [DeletedUpstream(*row) for row in session.exec(query)]


@dataclass(frozen=True)
class SnoozedUpdate:
    id: int
    entry: str
    until: datetime | None


def snoozed_updates(session: Session) -> list[SnoozedUpdate]:
    updates = select(Candidate.id, Entry.name, Candidate.snoozed_until).join(
        Entry, col(Entry.skill_id) == Candidate.skill_id
    )
    return [
        SnoozedUpdate(*row)
        for row in session.exec(updates.where(Candidate.state == State.SNOOZED).order_by(Entry.name))
    ]
