"""Upstream changes to what the register holds: what kind each is, and how large."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from posixpath import basename, splitext

from sqlmodel import Session, col, select

from skilldesk.errors import Unreadable
from skilldesk.queue.freshness import FreshnessFacts
from skilldesk.queue.revoked_files import findings_now
from skilldesk.skills import frontmatter, licences
from skilldesk.skills.capabilities import Capabilities, reach_of
from skilldesk.skills.diff import difference
from skilldesk.skills.files import File, main_file
from skilldesk.skills.findings import Finding, alarms_among
from skilldesk.store import content
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate, Entry, Skill, Source
from skilldesk.store.vocabulary import SourceResult, Standing, State
from skilldesk.text.display import Json, counted

# Above both of the first two, a change is a rewrite; above either of the last two, too long to read among others.
_FEW_LINES, _SMALL_SHARE, _MOST_LINES, _MOST_CHARACTERS = 10, 0.3, 60, 12_000
_FALL, _MOST_REMEMBERED = 5, 2000
# Not .txt, since requirements.txt installs things.
_PROSE = (".md", ".mdx", ".markdown", ".rst")
# These fields of front matter, and of its `metadata`, only describe. Any other may grant or start something.
_DESCRIPTIVE_FIELDS = {"name", "description", "title", "license", "version", "author", "tags", "updated"}


class Change(StrEnum):
    NEW_FINDING = "new finding"
    NEW_SCRIPT = "new script"
    CHANGED_SCRIPT = "changed script"
    NEW_REACH = "new command, path or secret"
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

    @property
    def is_small(self) -> bool:
        """Whether a few lines of a combined diff show all that there is to know. An old alarm needs its reason."""
        return self.changes == [Change.WORDING] and not self.alarms

    @property
    def summary(self) -> str:
        kinds = (f"renamed to {self.name}" if change == Change.RENAMED else change for change in self.changes)
        return f"{', '.join(kinds)}; +{self.added:,} −{counted(self.removed, 'line')}"

    @property
    def why(self) -> str:
        return f"An update to {self.entry}: {self.summary}."


def new_findings(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """A finding that has only moved to another line is not new, nor is a count of tokens that has shifted."""

    def essence(finding: Finding) -> tuple[str, ...]:
        return finding.rule, finding.severity, finding.file, "" if finding.rule == "token-cost" else finding.evidence

    known = set(map(essence, before))
    return [finding for finding in after if essence(finding) not in known]


_waiting = (
    select(Candidate, Entry)
    .join(Entry, col(Entry.skill_id) == Candidate.skill_id)
    .join(Source, col(Source.id) == Candidate.source_id)
    # Worded so that the database starts from the entries, and not from all that waits.
    .where(col(Candidate.skill_id).in_(select(Entry.skill_id)), col(Candidate.state).concat("") == State.WAITING)
    .where(Source.standing != Standing.BLOCKED)
    .order_by(col(Candidate.id))
)


def update_ids(db: Database) -> list[int]:
    with db.read() as session:
        return [candidate.id for candidate, _ in session.exec(_waiting)]


def waiting_updates(session: Session) -> list[Update]:
    if not (rows := session.exec(_waiting).all()):
        return []
    today = FreshnessFacts(session)
    return [_update(session, candidate, entry, today) for candidate, entry in rows]


def combined_diff(updates: Sequence[Update]) -> str:
    """Every changed line of each, under its entry's name."""
    return "\n".join(re.sub("(?m)^=== ", lambda _: f"=== {update.entry}/", update.diff) for update in updates)  # noqa: B023


@dataclass(frozen=True)
class _Comparison:
    diff: str
    added: int
    removed: int
    is_rewrite: bool
    reaches_further: bool
    changes_front_matter: bool
    # Paths.
    new: set[str]
    changed: set[str]
    binary: set[str]
    not_prose: set[str]


# By the two digests. The list is looked over after every decision, and comparing is most of what that costs.
_compared: dict[tuple[str, str], _Comparison] = {}


def _compare(session: Session, old: str, new: str, main: str) -> _Comparison:
    revisions = content.load_revisions(session, [old, new])
    before, after = ({file.path: file for file in revisions.get(digest, [])} for digest in (old, new))
    diff = difference(list(before.values()), list(after.values()))
    added, removed = (sum(line.startswith(sign) for line in diff.split("\n")) for sign in "+-")
    lines, size = sum(file.data.count(b"\n") + 1 for file in before.values()), max(added, removed)
    is_long = size > _MOST_LINES or len(diff) > _MOST_CHARACTERS
    old_files = [file for path, file in before.items() if after.get(path) != file]
    new_files = [file for path, file in after.items() if before.get(path) != file]
    return _Comparison(
        diff=diff if len(diff) <= _MOST_CHARACTERS else "",
        added=added,
        removed=removed,
        is_rewrite=is_long or (size > _FEW_LINES and size > _SMALL_SHARE * lines),
        reaches_further=not is_long and _reaches_further(list(before.values()), new_files, main),
        changes_front_matter=_front_matter(old_files) != _front_matter(new_files),
        new=after.keys() - before,
        changed={file.path for file in old_files},
        binary={file.path for file in new_files if file.is_binary},
        not_prose={file.path for file in (*old_files, *new_files) if not _is_prose(file)},
    )


def _is_prose(file: File) -> bool:
    is_licence = licences.FILE_NAME.fullmatch(basename(file.path)) and splitext(file.path)[1] in ("", ".txt")
    return not file.executable and bool(is_licence or file.path.lower().endswith(_PROSE))


def _reaches_further(before: Sequence[File], new_files: Sequence[File], main: str) -> bool:
    """A list that was cut short may hide what is new."""
    reach = reach_of(new_files, main)
    return not reach.is_complete or not _named_in(reach) <= _named_in(reach_of(before, main))


def _named_in(reach: Capabilities) -> set[tuple[str, str]]:
    return {(kind, seen.text) for kind, sightings in reach.by_kind.items() for seen in sightings}


def _front_matter(files: Iterable[File]) -> dict[str, Json]:
    """By path, the fields that do more than describe. A bundled command or subagent has front matter too."""
    found: dict[str, Json] = {}
    for file in filter(_is_prose, files):
        try:
            fields = _not_descriptive(frontmatter.parse(file.data).fields)
        except frontmatter.NoFrontMatter:
            continue
        except Unreadable:
            fields = {"unparsed": file.text.partition("\n---")[0]}
        if fields:
            found[file.path] = fields
    return found


def _not_descriptive(fields: dict[str, Json]) -> dict[str, Json]:
    kept = {key: value for key, value in fields.items() if key not in _DESCRIPTIVE_FIELDS}
    if isinstance(metadata := kept.get("metadata"), dict):
        kept["metadata"] = _not_descriptive(metadata)
    return {key: value for key, value in kept.items() if value != {}}


def _needs(candidate: Candidate) -> set[tuple[str, str, bool]]:
    return {(need.kind, need.name, need.required) for need in candidate.needs}


def _update(session: Session, candidate: Candidate, entry: Entry, today: FreshnessFacts) -> Update:
    admitted = session.get_one(Candidate, entry.candidate_id)
    if not (seen := _compared.get(digests := (admitted.digest, candidate.digest))):
        if len(_compared) >= _MOST_REMEMBERED:
            _compared.clear()
        seen = _compared[digests] = _compare(session, *digests, main_file(candidate.kind))
    findings = findings_now(session, candidate)
    scripts = {finding.file for finding in (*admitted.findings, *findings) if finding.rule == "script"}
    unseen = [finding for finding in new_findings(admitted.findings, findings) if finding.rule != "script"]
    fall = today.merit(admitted) - today.merit(candidate)
    found = {
        # Findings that have not been looked for yet count as new.
        Change.NEW_FINDING: not candidate.rules or unseen,
        Change.NEW_SCRIPT: scripts & seen.new,
        Change.CHANGED_SCRIPT: scripts & seen.changed,
        Change.NEW_REACH: seen.reaches_further and not unseen and not scripts & seen.new,
        Change.NEW_NEED: _needs(candidate) - _needs(admitted),
        Change.FRONT_MATTER: seen.changes_front_matter,
        Change.BINARY: seen.binary,
        Change.CONFIGURATION: seen.not_prose - scripts - seen.binary,
        Change.NEW_LICENCE: candidate.licence != admitted.licence,
        Change.SCORE_FELL: candidate.judged_by == admitted.judged_by and fall >= _FALL,
        Change.RENAMED: candidate.name != admitted.name,
        Change.REWRITE: seen.is_rewrite,
    }
    changes = [change for change, holds in found.items() if holds] or [Change.WORDING]
    identity = (candidate.id, entry.name, candidate.name, candidate.digest, len(alarms_among(findings)))
    return Update(*identity, changes, seen.added, seen.removed, seen.diff)


@dataclass(frozen=True)
class Gone:
    entry: str
    source: str

    @property
    def notice(self) -> str:
        return f"{self.entry} was deleted from {self.source}. It is served as admitted until you revoke it."


def gone_upstream(session: Session) -> list[Gone]:
    is_gone = col(Skill.gone) | (col(Source.result) == SourceResult.GONE)
    rows = session.exec(
        select(Entry.name, Source.location)
        .join(Skill, col(Skill.id) == Entry.skill_id)
        .join(Source, col(Source.id) == Skill.source_id)
        .where(is_gone)
        .order_by(col(Entry.name))
    )
    return [Gone(*row) for row in rows]
