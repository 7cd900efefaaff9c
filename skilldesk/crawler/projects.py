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
from skilldesk.profile.stored import Project, keep_project, load_profile, say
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
    """`only_github` is for people elsewhere, and `with_login` for the one whose git credentials these are."""
    shown = one_line(without_credentials(text), 200)
    progress(f"Reading {shown}")
    try:
        address = _on_github(desk, text) if only_github else address_of(text, desk.settings)
        name = (address.folder or address.location).replace("\\", "/").rpartition("/")[2].removesuffix(".git")
        project = Project(address.kind, storable(address.location), storable(name), address.ref, address.folder)
        try:
            project = _read(desk, replace(project, uses_login=with_login and address.kind == SourceKind.GIT), address)
        except SkilldeskError:
            if not with_login or address.kind != SourceKind.GITHUB:
                raise
            project = _read(desk, replace(project, uses_login=True), address)
    except (SkilldeskError, OSError) as error:
        raise SkilldeskError(f"{shown}: {error}") from None
    keep_project(desk.db, project)
    return project


def tell_profile(desk: Desk, text: str, *, only_github: bool) -> None:
    """Takes what one box holds: addresses, sentences or both. Whatever can be read is kept."""
    words = text.replace(",", " ").split()
    # A folder's path may hold spaces.
    if not only_github and _ADDRESS.match(text.strip()) and os.path.isdir(expanded(storable(text.strip()))):  # noqa: PTH112
        addresses, rest = [text.strip()], ""
    else:
        addresses = [word.rstrip(".;") for word in words if _ADDRESS.match(word) and not _joins_names(word)]
        rest = " ".join(word for word in text.split() if not any(address in word for address in addresses))
    if not addresses or any(said.named or said.telling for said in understand(rest).statements):
        say(desk.db, rest, desk.settings.queue.say_characters)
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
    """As in CI/CD, and/or or React/Next.js."""
    sides = word.rstrip(".;").split("/")
    return len(sides) == 2 and all(0 < len(side) <= 3 and side.isalpha() or _is_a_topic(side) for side in sides)


def _is_a_topic(word: str) -> bool:
    return any(found.end - found.start == len(word) for found in mentions(word, terse=True))


def _on_github(desk: Desk, text: str) -> Address:
    """The same refusal for all else, so that it tells nobody what is on this machine."""
    with suppress(SkilldeskError):
        if (address := address_of(text, desk.settings)).kind == SourceKind.GITHUB:
            return address
    raise SkilldeskError("Only GitHub repositories can be read here. Use `skilldesk profile read` for others.")


def refresh_projects(desk: Desk, progress: Progress = quietly) -> list[str]:
    """Returns what a person should be told. One that cannot be read keeps what it had."""
    with desk.db.read() as session:
        projects, problems = load_profile(session).projects, []
    for project in projects:
        progress(f"Reading the team's project {project.name}")
        try:
            fresh = _read(desk, project, Address(project.kind, project.location, project.ref, project.folder))
        except (SkilldeskError, OSError) as error:
            fresh = replace(project, failure=str(error))
            problems.append(f"The profile keeps what {project.name} had, since it could not be read: {error}")
        keep_project(desk.db, fresh, only_if_known=True)
    return problems


def _read(desk: Desk, project: Project, address: Address) -> Project:
    if project.kind == SourceKind.FOLDER:
        if not Path(project.location).is_dir():
            raise SkilldeskError(f"There is no folder at {project.location}.")
        return _with(project, read_folder(Path(project.location), desk.settings.limits.repository_entries))
    draft = Source(key="", kind=project.kind, location=project.location, uses_login=project.uses_login)
    with host_of(desk, GitHubApi(desk.db, desk.settings.github), draft).open(draft) as origin:
        refs = refs_of(origin, only_head=not address.ref)
        ref, folder = refs.split(address.ref) if address.ref_holds_folder else (address.ref, address.folder)
        ref = refs.canonical(unabbreviated(origin, refs, ref)) if ref else ""
        if not (commit := refs.commit_of(ref)):
            raise SkilldeskError("Its default branch has no commits.")
        if (version := f"{commit} {topics.VERSION}") == project.version:
            return replace(project, failure="", read_at=now())
        with closing(GitTree(origin, commit)) as tree:
            stack = _stack_in(tree, folder)
    name = folder.rpartition("/")[2] or project.name
    return _with(replace(project, name=name, ref=ref, folder=folder, version=version), stack)


def _stack_in(tree: GitTree, folder: str) -> Stack:
    prefix = folder and f"{folder}/"
    files = (path for path, node in tree.listing.items() if node.mode in ("file", "executable"))
    if not (paths := [path.removeprefix(prefix) for path in files if path.startswith(prefix)]) and folder:
        raise SkilldeskError(f"It has no folder {one_line(folder)}. Check the address.")
    tree.fetch([prefix + path for path in manifests_among(paths)])

    def read(path: str) -> bytes:
        if (tree.listing[prefix + path].size or 0) > MANIFEST_BYTES:
            raise ValueError("it is over 1 MiB")
        return tree.read([prefix + path])[prefix + path]

    return read_stack(paths, read)


def _with(project: Project, stack: Stack) -> Project:
    uses = [replace(use, file=storable(use.file)) for use in stack.uses]
    packages, unreadable = list(map(storable, stack.packages)), [one_line(text, 300) for text in stack.unreadable]
    return replace(project, read_at=now(), uses=uses, packages=packages, unreadable=unreadable, failure="")
