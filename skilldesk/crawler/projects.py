"""Reading the team's own projects into the profile. They never become sources, and only manifests are downloaded."""

import os
import re
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from skilldesk.crawler.addresses import Address, address_of, without_credentials
from skilldesk.crawler.hosts.github import host_of
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError
from skilldesk.git.refs import refs_of, unabbreviated
from skilldesk.git.tree import GitTree
from skilldesk.profile.sentences import understand
from skilldesk.profile.stored import Project, load_profile, say, store_project
from skilldesk.progress import Progress, quietly
from skilldesk.stack import topics
from skilldesk.stack.mentions import mentions
from skilldesk.stack.project import MANIFEST_BYTES, Stack, manifests_among, read_folder, read_stack
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Source, now
from skilldesk.store.vocabulary import SourceKind
from skilldesk.text.display import one_line, storable

_ADDRESS = re.compile(r"~/|\.{0,2}/|[A-Za-z]:\\|\w+://|[\w.-]+@[\w.-]+:|[\w.-]+/[\w.-]")


def read_project(
    desk: Desk, text: str, progress: Progress = quietly, *, with_login: bool = False, only_github: bool = False
) -> Project:
    """Reads a project into the profile.

    `only_github` is for people who are not at this machine, and `with_login` for the one whose git credentials it has.
    """
    shown = one_line(without_credentials(text), 200)
    progress(f"Reading {shown}")
    try:
        address = _on_github(desk, text) if only_github else address_of(text, desk.settings)
        project = _read_new(desk, address, with_login)
    except (SkilldeskError, OSError) as error:
        raise SkilldeskError(f"{shown}: {error}") from None
    store_project(desk.db, project, may_add=True)
    return project


def _read_new(desk: Desk, address: Address, with_login: bool) -> Project:
    name = (address.folder or address.location).replace("\\", "/").rpartition("/")[2].removesuffix(".git")
    project = Project(address.kind, storable(address.location), storable(name), address.ref, address.folder)
    if with_login and address.kind == SourceKind.GITHUB:
        # The person's credentials are only for a repository that cannot be read without them.
        with suppress(SkilldeskError):
            return _read(desk, project, address)
    return _read(desk, replace(project, uses_login=with_login and address.kind != SourceKind.FOLDER), address)


def add_to_profile(desk: Desk, text: str, *, only_github: bool) -> None:
    """Adds addresses, sentences or both to the profile. Whatever can be read is kept, and the rest is raised."""
    text = text.strip()
    # A folder's path may hold spaces.
    if not only_github and _ADDRESS.match(text) and os.path.isdir(expanded(storable(text))):  # noqa: PTH112
        addresses = [text]
        rest = ""
    else:
        words = text.replace(",", " ").split()
        addresses = [word.rstrip(".;") for word in words if _ADDRESS.match(word) and not _joins_names(word)]
        rest = " ".join(word for word in text.split() if not any(address in word for address in addresses))
    if not addresses or any(said.named or said.telling for said in understand(rest).statements):
        say(desk.db, rest)
    problems = []
    for address in addresses:
        try:
            project = read_project(desk, address, only_github=only_github)
            problems += [f"Skipped {project.name}/{problem}." for problem in project.unreadable[:3]]
        except SkilldeskError as error:
            problems.append(str(error))
    if problems:
        raise SkilldeskError(" ".join(problems))


def _joins_names(word: str) -> bool:
    """Says whether it is like CI/CD, and/or or React/Next.js, which are no repositories."""
    sides = word.rstrip(".;").split("/")
    return len(sides) == 2 and all(map(_is_short_word_or_topic, sides))


def _is_short_word_or_topic(word: str) -> bool:
    if len(word) <= 3 and word.isalpha():
        return True
    return any(found.end - found.start == len(word) for found in mentions(word, terse=True))


def _on_github(desk: Desk, text: str) -> Address:
    """Refuses all else in the same words, so that it tells nobody what is on this machine."""
    with suppress(SkilldeskError):
        address = address_of(text, desk.settings)
        if address.kind == SourceKind.GITHUB:
            return address
    raise SkilldeskError("Only GitHub repositories can be read here. Use `skilldesk profile read` for others.")


def refresh_projects(desk: Desk, progress: Progress = quietly) -> list[str]:
    """Reads each project again, and returns the problems. One that cannot be read keeps what it had."""
    with desk.db.read() as session:
        projects = load_profile(session).projects
    problems = []
    for project in projects:
        progress(f"Reading the team's project {project.name}")
        try:
            fresh = _read(desk, project, Address(project.kind, project.location, project.ref, project.folder))
        except (SkilldeskError, OSError) as error:
            fresh = replace(project, failure=str(error))
            problems.append(f"The profile keeps what {project.name} had, since it could not be read: {error}")
        # A person may have removed it meanwhile.
        store_project(desk.db, fresh, may_add=False)
    return problems


def _read(desk: Desk, project: Project, address: Address) -> Project:
    project = replace(project, read_at=now(), failure="")
    if project.kind != SourceKind.FOLDER:
        return _read_repository(desk, project, address)
    folder = Path(project.location)
    if not folder.is_dir():
        raise SkilldeskError(f"There is no folder at {project.location}.")
    return _with_stack(project, read_folder(folder, desk.settings.limits.repository_entries))


def _read_repository(desk: Desk, project: Project, address: Address) -> Project:
    draft = Source(key="", kind=project.kind, location=project.location, uses_login=project.uses_login)
    with host_of(desk, GitHubApi(desk), draft).open(draft) as origin:
        refs = refs_of(origin, only_head=not address.ref)
        ref, folder = refs.split(address.ref) if address.ref_holds_folder else (address.ref, address.folder)
        if ref:
            ref = refs.canonical(unabbreviated(origin, refs, ref))
        commit = refs.commit_of(ref)
        if not commit:
            raise SkilldeskError("Its default branch has no commits.")
        version = f"{commit} {topics.VERSION}"
        if version == project.version:
            return project
        with closing(GitTree(origin, commit)) as tree:
            stack = _stack_in(tree, folder)
    name = folder.rpartition("/")[2] or project.name
    return _with_stack(replace(project, name=name, ref=ref, folder=folder, version=version), stack)


def _stack_in(tree: GitTree, folder: str) -> Stack:
    prefix = f"{folder}/" if folder else ""
    files = (path for path, node in tree.listing.items() if node.mode in ("file", "executable"))
    paths = [path.removeprefix(prefix) for path in files if path.startswith(prefix)]
    if folder and not paths:
        raise SkilldeskError(f"It has no folder {one_line(folder)}. Check the address.")
    tree.fetch([prefix + path for path in manifests_among(paths)])

    def read(path: str) -> bytes:
        path = prefix + path
        if (tree.listing[path].size or 0) > MANIFEST_BYTES:
            raise ValueError("it is over 1 MiB")
        return tree.read([path])[path]

    return read_stack(paths, read)


def _with_stack(project: Project, stack: Stack) -> Project:
    return replace(
        project,
        uses=[replace(use, file=storable(use.file)) for use in stack.uses],
        packages=list(map(storable, stack.packages)),
        unreadable=[one_line(text, 300) for text in stack.unreadable],
    )
