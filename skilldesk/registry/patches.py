"""What a person is told of the team's change to a skill's files, and what the rules find in it. Nothing here writes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from posixpath import basename

from sqlmodel import Session

from skilldesk.errors import SkilldeskError
from skilldesk.queue.patches.following import patch_of, patches_of_skill
from skilldesk.queue.patches.merging import Clash, by_path
from skilldesk.queue.patches.removed import lines_in
from skilldesk.queue.revoked_files import findings_now
from skilldesk.registry.file_edits import check_limits
from skilldesk.registry.plan import Edits, Plan, plan_for
from skilldesk.settings.load import Settings
from skilldesk.skills import licences
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File
from skilldesk.skills.findings import Finding, alarms_among, new_findings
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, Patch, Source
from skilldesk.store.vocabulary import OPEN_STATES, State
from skilldesk.text.display import one_line
from skilldesk.text.secrets import find_secrets

_MOST_NAMED = 20
CLASH_LEGEND = "Where they clash, ours are the lines with -, and theirs those with +:"


@dataclass(frozen=True)
class PatchReport:
    # None if it would be served as upstream has it.
    patch: Patch | None
    notes: list[str]
    # What the team's change does to upstream's files.
    diff: str
    # Settled or not.
    clashes: list[Clash]
    # From our side of the clashes to theirs.
    clash_diff: str
    # For an edit, the alarms, warnings and grants that it adds.
    gained: list[Finding]

    @property
    def lines(self) -> list[str]:
        lines = list(self.notes)
        if self.clashes:
            lines += [*(clash.in_words for clash in self.clashes), CLASH_LEGEND, *self.clash_diff.splitlines()]
        if self.diff:
            lines += ["The team's change, against upstream:", *self.diff.splitlines()]
        return lines


def patch_in(session: Session, settings: Settings, plan: Plan) -> Patch | None:
    """Return the patch that the plan would serve, with the rules' findings."""
    if not plan.is_patched:
        return None
    # The rules take a while to load, which no other decision should wait for.
    from skilldesk.judge.patches import ChangedFiles, examined_patch

    check_limits({file.path: len(file.data) for file in plan.served}, plan.entry.kind, settings.limits)
    candidate = session.get_one(Candidate, plan.entry.candidate_id)
    source = session.get_one(Source, candidate.source_id)
    return examined_patch(settings, ChangedFiles(candidate, source, plan.upstream, plan.followed.base, plan.served))


def report_on(desk: Desk, plan: Plan) -> PatchReport:
    with desk.db.read() as session:
        patch = patch_in(session, desk.settings, plan)
        notes = list(notes_on(session, plan))
        if patch:
            notes += _dead_references(session.get_one(Candidate, patch.candidate_id), patch, plan.served)
        entry = plan.previous
        is_edit = entry and entry.candidate_id == plan.entry.candidate_id
        gained = findings_gained(session, entry, plan, patch) if entry and is_edit else []
    merged = plan.followed.merge
    return PatchReport(patch, notes, difference(plan.followed.base, plan.served), merged.clashes, merged.diff, gained)


def report_on_candidate(desk: Desk, candidate: Candidate) -> PatchReport | None:
    """Return None unless it is served with a change of the team's, or would be or would clash with one."""
    with desk.db.read() as session:
        has_history = bool(patches_of_skill(session, candidate.skill_id))
    if not has_history or candidate.state not in (*OPEN_STATES, State.ADMITTED):
        return None
    report = report_on(desk, plan_for(desk, candidate.id, Edits()))
    return report if report.lines else None


def findings_gained(session: Session, entry: Entry, plan: Plan, patch: Patch | None) -> list[Finding]:
    """Return the alarms, warnings and grants that the entry would gain with this plan, which serves this patch."""
    candidate = session.get_one(Candidate, entry.candidate_id)
    after = findings_now(session, candidate, patch)
    new = new_findings(findings_now(session, candidate, patch_of(session, entry)), after)
    # One masked secret or one program looks like another in a finding, so an alarm about changed bytes is new too.
    earlier = by_path(content.load_revision(session, entry.digest))
    served = by_path(plan.served)
    for alarm in alarms_among(after) if patch else ():
        if (
            alarm not in new
            and alarm.file in served
            and _is_changed(alarm, earlier.get(alarm.file), served[alarm.file])
        ):
            new.append(alarm)
    return [finding for finding in new if not finding.is_note]


def _is_changed(alarm: Finding, before: File | None, after: File) -> bool:
    if not before or before.is_binary or after.is_binary:
        return not before or before.data != after.data
    line = islice(lines_in([after]), max(alarm.line - 1, 0), alarm.line)
    # A private key goes on past the line of its alarm.
    secrets = [after.text[secret.start : secret.stop] for secret in find_secrets(after.text)]
    return not set(lines_in([before])).issuperset(line) or any(secret not in before.text for secret in secrets)


def notes_on(session: Session, plan: Plan) -> Iterator[str]:
    followed = plan.followed
    name = one_line(plan.entry.name)
    is_update = followed.patch is not None and followed.patch.candidate_id != plan.entry.candidate_id
    if followed.patch and not plan.previous:
        yield f"The team had changed {name} before it was revoked, and that change is carried over."
    if followed.is_adopted and is_update:
        yield f"Upstream has adopted the team's change to {name}, so that patch is gone."
    elif followed.patch and not (plan.is_patched or plan.clashes):
        yield f"This drops the team's change to {name}, which is then served as upstream has it."
    elif followed.is_partly_adopted:
        yield f"Upstream has adopted part of the team's change to {name}. The rest is kept."
    elif is_update and not followed.merge.clashes:
        yield f"The team's change to {name} is merged in, without a clash."
    if plan.namesake and patch_of(session, plan.namesake):
        yield f"The team has changed the {name} that is in the register. Replacing it drops that change."
    if plan.is_patched:
        yield from licence_notes(session, session.get_one(Candidate, plan.entry.candidate_id))


def _dead_references(candidate: Candidate, patch: Patch, served: list[File]) -> Iterator[str]:
    for path in patch.removed_files[:_MOST_NAMED]:
        name = basename(path).encode()
        if holder := next((file.path for file in served if name in file.data), None):
            yield one_line(f"{path} is removed, but {holder} still names it.")
    for finding in new_findings(candidate.findings, patch.findings):
        if finding.rule == "broken-reference" and finding.evidence not in patch.removed_files:
            yield one_line(f"{finding.file} refers to {finding.evidence}, which is not among its files.")


def licence_notes(session: Session, candidate: Candidate) -> list[str]:
    """Return a sentence if the candidate's licence does not let the team change it."""
    if session.get_one(Source, candidate.source_id).is_own:
        return []
    text = File("", content.load_blob(session, candidate.licence_sha256)).text
    if licences.forbids_changes(candidate.licence, text):
        return [f"Its licence ({candidate.licence}) forbids changes, or passing them on. Ask its owner first."]
    return [] if candidate.licence else ["It has no licence, so nothing gives the team the right to change it."]


def clash_error(plan: Plan) -> SkilldeskError:
    number = plan.entry.candidate_id
    paths = ", ".join(dict.fromkeys(clash.path for clash in plan.followed.merge.clashes))
    return SkilldeskError(
        f"Candidate {number} clashes with the team's change to {one_line(plan.entry.name)}, in {one_line(paths)}. "
        f"Admit it alone, with --keep ours or --keep theirs, or edit it with `skilldesk checkout {number} DIR`. "
        "Nothing was changed."
    )


def patched_among(db: Database, names: Collection[str]) -> list[str]:
    with db.read() as session:
        entries = [session.get(Entry, name) for name in names]
        return [entry.name for entry in entries if entry and patch_of(session, entry)]
