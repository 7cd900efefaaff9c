"""Files of a revoked skill that another skill carries, and so would go on serving."""

from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename, dirname

from sqlmodel import Session, col, select

from skilldesk.skills import licences
from skilldesk.skills.entry import AGENT_FILE, Kind
from skilldesk.skills.findings import Finding, Severity, gravest_first
from skilldesk.skills.need import NeedKind
from skilldesk.skills.needs.carrying import CARRIED
from skilldesk.store.queries import find_all
from skilldesk.store.tables import Candidate, Patch, RevisionFile
from skilldesk.store.vocabulary import State


@dataclass(frozen=True)
class SkillFiles:
    """The files that are a skill's own, by their hashes."""

    name: str
    source_id: int
    folder: str
    hashes: set[str]


def own_findings(candidate: Candidate, patch: Patch | None) -> list[Finding]:
    """Return what the rules found. With a patch that they have read, it is what they found in the changed files."""
    return patch.findings if patch and patch.rules else candidate.findings


def findings_now(session: Session, candidate: Candidate, patch: Patch | None = None) -> list[Finding]:
    """Return what the rules found, and an alarm for each revoked skill whose files it carries."""
    findings = own_findings(candidate, patch)
    if not candidate.own_digest:
        return findings
    alarms = list(carried_alarms(session, candidate, revoked_skills(session), patch))
    return gravest_first([*findings, *alarms]) if alarms else findings


def findings_to_record(session: Session, candidate: Candidate, served_digest: str) -> list[Finding]:
    """Return the alarms and warnings, which a decision keeps."""
    patch = session.get(Patch, (candidate.id, served_digest)) if served_digest else None
    return [finding for finding in findings_now(session, candidate, patch) if finding.severity != Severity.INFO]


def revoked_skills(session: Session) -> list[SkillFiles]:
    """A file that a later, admitted version has too is no longer revoked."""
    skills = []
    for candidate in find_all(session, Candidate, state=State.REVOKED, kind=Kind.SKILL):
        files = files_of_skill(session, candidate)
        files.hashes.difference_update(_own_hashes(session, _digests(session, candidate, State.ADMITTED)))
        skills.append(files)
    return skills


def files_of_skill(session: Session, candidate: Candidate) -> SkillFiles:
    """Its earlier versions' files count too, since another skill may have been admitted while it had them."""
    hashes = _own_hashes(session, [candidate.digest, *_digests(session, candidate, State.SUPERSEDED)])
    return SkillFiles(candidate.name, candidate.source_id, dirname(candidate.path), hashes)


def carried_alarms(
    session: Session, candidate: Candidate, skills: list[SkillFiles], patch: Patch | None
) -> Iterator[Finding]:
    """A carried file that the team has changed still counts, and one that it has removed does not."""
    if not skills:
        return
    removed = patch.removed_files if patch else []
    files = [file for file in find_all(session, RevisionFile, digest=candidate.digest) if file.path not in removed]
    for skill in skills:
        is_named = _names_a_file_of(candidate, skill)
        # A link is served in its own place, and a subagent holds what it carries within its one file.
        paths = [file.path for file in files if file.sha256 in skill.hashes and (is_named or _is_carried(file.path))]
        if is_named and candidate.kind == Kind.AGENT:
            paths.append(AGENT_FILE)
        if paths:
            why = "It carries a file of a skill that was revoked."
            yield Finding("revoked-file", Severity.ALARM, min(paths), evidence=skill.name, why=why)


def _names_a_file_of(candidate: Candidate, skill: SkillFiles) -> bool:
    carried = [need.path for need in candidate.needs if need.kind == NeedKind.FILE and not need.problem]
    return candidate.source_id == skill.source_id and any(path.startswith(f"{skill.folder}/") for path in carried)


def _digests(session: Session, candidate: Candidate, state: State) -> list[str]:
    """List the digests of its skill's revisions that are in this state."""
    return list(session.exec(select(Candidate.digest).filter_by(skill_id=candidate.skill_id, state=state)))


def _own_hashes(session: Session, digests: list[str]) -> set[str]:
    """Empty files and licences are the same in many skills, and say nothing of this one."""
    files = find_all(session, RevisionFile, col(RevisionFile.digest).in_(digests), RevisionFile.size > 0)
    own = [file for file in files if not _is_carried(file.path)]
    return {file.sha256 for file in own if not licences.FILE_NAME.fullmatch(basename(file.path))}


def _is_carried(path: str) -> bool:
    return path.startswith((f"{CARRIED}/", f"{CARRIED}-files"))
