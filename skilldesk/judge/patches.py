"""The rules' reading of files that the team has changed. They are read like any other bytes."""

from dataclasses import dataclass

from sqlmodel import col, select

from skilldesk.judge import rules, scanners
from skilldesk.judge.meaning.reader import with_second_reading
from skilldesk.judge.rules.destructive import newly_advised
from skilldesk.judge.stamp import rules_stamp
from skilldesk.judge.standing import CONCERN
from skilldesk.queue.patches.removed import RemovedLines, removed_phrases
from skilldesk.settings.load import Settings
from skilldesk.skills.entry import SKILL_FILE, Kind
from skilldesk.skills.files import File, digest_of
from skilldesk.skills.findings import Finding
from skilldesk.skills.names import slugify
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Candidate, Entry, Patch, Source

# These come from more than the files, so they stand for as long as their lines are served.
_INHERITED_RULES = (CONCERN, "cycle", "destructive-command")
_MOST_REMEMBERED = 200
# A patch is read when it is shown, so the decision that follows does not hold the writers' lock for that.
_readings: dict[str, dict[str, object]] = {}


@dataclass(frozen=True)
class ChangedFiles:
    candidate: Candidate
    source: Source
    upstream: list[File]
    # As they would be served without the team's change, and with it.
    base: list[File]
    served: list[File]


def examined_patch(settings: Settings, changed: ChangedFiles) -> Patch:
    candidate = changed.candidate
    patch = Patch(
        candidate_id=candidate.id,
        digest=digest_of(changed.served),
        base=digest_of(changed.base),
        rules=rules_stamp(settings),
    )
    key = repr((patch, candidate.findings, changed.source.is_own))
    reading = _readings.get(key)
    if not reading:
        removed = RemovedLines(changed.upstream, changed.base, changed.served)
        reading = {
            "removed_files": removed.files,
            "removed_phrases": removed_phrases(changed.base, changed.served),
            "findings": _examine(settings, changed, removed),
        }
        if len(_readings) >= _MOST_REMEMBERED:
            _readings.clear()
        _readings[key] = reading
    return patch.sqlmodel_update(reading)


def _examine(settings: Settings, changed: ChangedFiles, removed: RemovedLines) -> list[Finding]:
    candidate = changed.candidate
    source = changed.source
    files = changed.served
    others = removed.without(finding for finding in candidate.findings if finding.rule in _INHERITED_RULES)
    others += newly_advised(changed.base, files)
    if candidate.kind == Kind.SKILL:
        others += scanners.scan(settings.judge.scanners, files, slugify(candidate.name), SKILL_FILE)
    # It has no path, since its folder is named for the entry, and no rewrites, since those have been made.
    about = Snapshot(candidate.kind, "", "", "", files, licence=candidate.licence, omitted=candidate.omitted)
    about.needs = [need for need in candidate.needs if not removed.has(need.file, need.line)]
    findings = rules.examine(files, about, is_own=source.is_own, took_name=source.took_name, others=others)
    return with_second_reading(findings, files, settings.router)


def examine_served_patches(desk: Desk) -> None:
    """Reads the register's patches again, where the rules have changed."""
    is_served = (col(Entry.candidate_id) == Patch.candidate_id) & (col(Entry.digest) == Patch.digest)
    served = select(Patch, Candidate, Source).join_from(Patch, Candidate).join(Source).join(Entry, is_served)
    with desk.db.read() as session:
        due = session.exec(served.where(Patch.rules != rules_stamp(desk.settings))).all()
    for patch, candidate, source in due:
        revisions = (content.files_of(desk.db, digest) for digest in (candidate.digest, patch.base, patch.digest))
        examined = examined_patch(desk.settings, ChangedFiles(candidate, source, *revisions))
        with desk.db.write() as session:
            session.merge(examined)
