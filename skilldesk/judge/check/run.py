"""An author's look at their own skills, as a crawl would find them. Nothing here writes."""

import os
import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.judge import local, rules
from skilldesk.judge.meaning.reader import with_second_reading
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.scores import overall
from skilldesk.router.collisions import Collider, Collision
from skilldesk.settings.load import Settings
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import main_of
from skilldesk.skills.findings import Finding, Severity, Skipped
from skilldesk.skills.need import Need
from skilldesk.skills.needs.neighbourhood import Neighbourhood
from skilldesk.skills.needs.whole_skill import read_with_needs
from skilldesk.skills.reading import snapshot
from skilldesk.skills.reading.folder import FolderTree
from skilldesk.skills.reading.layout import Listing
from skilldesk.skills.reading.snapshot import Snapshot
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.store.records import Criterion


@dataclass(frozen=True)
class CheckedSkill:
    name: str
    kind: Kind
    # Of its main file, from the report's root.
    path: str
    digest: str
    score: int
    criteria: list[Criterion]
    findings: list[Finding]
    needs: list[Need]
    collisions: list[Collision]
    # Where each file that a finding names is, from the report's root.
    places: dict[str, str]


@dataclass
class CheckReport:
    root: Path
    # What the collisions were looked for in; '' if no register was in reach.
    register: str = ""
    skills: list[CheckedSkill] = field(default_factory=list)
    # What a crawl could not take in.
    skipped: list[Skipped] = field(default_factory=list)

    def reaches(self, severity: Severity) -> bool:
        graver = list(Severity)[: list(Severity).index(severity) + 1]
        return any(finding.severity in graver for skill in self.skills for finding in skill.findings)


def _root_of(folder: Path) -> Path:
    """Returns the repository in which a skill's needs are looked for. One that is a user's home is passed over."""
    for above in (folder, *folder.parents):
        if (above / ".git").exists() and above != Path.home():
            return above
    return folder.parent if folder.name == "agents" else folder


def check(path: Path, settings: Settings, collider: Collider, progress: Progress = quietly) -> CheckReport:
    """`path` is a skill's folder, one of its files, a subagent's file, or a folder of any of these."""
    if not os.path.exists(path):  # noqa: PTH110  Path's raises for too long a name.
        raise SkilldeskError(f"There is nothing at {path}. Name a skill's folder, or a repository's.")
    path = path.resolve()
    folder = path if path.is_dir() else path.parent
    # If its repository ignores it, it is read by itself.
    for root in dict.fromkeys([_root_of(folder), folder]):
        report = _check_within(root, path, settings, collider, progress)
        if report.skills or report.skipped:
            return report
    raise SkilldeskError(f"There is no skill or subagent in {path}. A skill is a folder with a SKILL.md.")


def _check_within(root: Path, path: Path, settings: Settings, collider: Collider, progress: Progress) -> CheckReport:
    report = CheckReport(root)
    tree = FolderTree(root, settings.limits)
    around = Neighbourhood(tree, snapshot.find_all(tree), settings.limits, {})
    places = [] if path == root else [path.relative_to(root).as_posix()]
    chosen = [found for found in around.found if found.is_within(places)]
    for done, found in enumerate(chosen):
        progress(Count("Checking skills", done, len(chosen)))
        try:
            if taken := read_with_needs(around, found):
                report.skills.append(_checked(taken, tree.listing, collider, settings.router))
        except SkilldeskError as error:
            report.skipped.append(Skipped(str(root), found.path, str(error)))
    return report


def _place_of(file: str, taken: Snapshot, listing: Listing) -> str:
    """Returns where one of a skill's files is in the repository."""
    own = posixpath.join(posixpath.dirname(taken.path), file)
    if own in listing and taken.kind == Kind.SKILL:
        return own
    # A carried file has its repository's path, under one more folder.
    carried = file.partition("/")[2]
    return carried if carried in listing else taken.path


def _checked(taken: Snapshot, listing: Listing, collider: Collider, options: RouterSettings) -> CheckedSkill:
    findings = with_second_reading(rules.examine(taken.files, taken), taken.files, options)
    document = frontmatter.parse(main_of(taken.files, taken.kind).data)
    quality, freshness, details = local.judge_locally(document, findings)
    return CheckedSkill(
        name=taken.name,
        kind=taken.kind,
        path=taken.path,
        digest=taken.digest,
        score=overall(quality, freshness),
        criteria=details.criteria,
        findings=findings,
        needs=taken.needs,
        collisions=collider.collisions(RoutedEntry(taken.name, taken.description, digest=taken.digest)),
        places={finding.file: _place_of(finding.file, taken, listing) for finding in findings},
    )
