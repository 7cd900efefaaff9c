"""Reading a project's technologies from its manifests and the names of its files."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skilldesk.stack.manifests import Dependency, reader_for
from skilldesk.stack.topics import topics
from skilldesk.text.versions import release_in

# Other people's code, build output, and material that only shows or tests something.
_NOT_THE_PROJECT = frozenset(
    "node_modules vendor third_party site-packages venv dist target obj pods __pycache__ fixtures __fixtures__ "
    "testdata examples samples pnpm-lock.yaml".split()
)
_TELLING_DOT_FOLDERS = (".github", ".circleci", ".buildkite", ".devcontainer")
_PACKAGE_ECOSYSTEMS = ("npm", "pypi", "cargo", "gem", "pub", "hex")
# Their first number hardly ever changes.
_TWO_PART_VERSIONS = ("Python", "Go", "Rust", "Ruby", "PHP", "Terraform", "Django", ".NET Framework")
# A client's version, such as psycopg's, is not the server's; nor is a plug-in's that of its framework.
_VERSIONED_KINDS = ("framework", "library", "language")
# A language is the project's with the first share of its source files, or with the second and a few files.
_LARGE_SHARE = 0.2
_SMALL_SHARE = 0.02
_FEW_FILES = 3
_MOST_MANIFESTS = 2000
MANIFEST_BYTES = 1024**2


@dataclass(frozen=True)
class Use:
    technology: str
    # The part that skills speak of, such as "19" or "3.12". Empty if no manifest says.
    version: str
    file: str


@dataclass(frozen=True)
class Stack:
    uses: list[Use]
    # Dependencies that are not on the packaged list, since a skill may still be named for one.
    packages: list[str]
    # "PATH: cause" for each manifest that was skipped.
    unreadable: list[str]


def read_folder(folder: Path, most_files: int = 200_000, most_manifests: int = _MOST_MANIFESTS) -> Stack:
    """The shallowest files come first, so low limits give a quick answer that is nearly complete."""

    def read(path: str) -> bytes:
        with (folder / path).open("rb") as file:
            return file.read(MANIFEST_BYTES + 1)

    return read_stack(_walk(folder, most_files), read, most_manifests)


def manifests_among(paths: Iterable[str], most: int = _MOST_MANIFESTS) -> list[str]:
    """Returns the files that `read_stack` will ask for. Most YAML is no manifest, so it has the last turn."""
    found = (path for path in paths if _is_own(path) and reader_for(path))
    return sorted(found, key=lambda path: (path.endswith((".yml", ".yaml")), path.count("/"), path))[:most]


def read_stack(paths: Iterable[str], read: Callable[[str], bytes], most_manifests: int = _MOST_MANIFESTS) -> Stack:
    """`paths` are all of a project's files, with forward slashes."""
    paths = list(filter(_is_own, paths))
    # Each dependency, with the first file that shows it.
    found: dict[Dependency, str] = {}
    unreadable = []
    for path in manifests_among(paths, most_manifests):
        try:
            for dependency in _dependencies(path, read(path)):
                found.setdefault(dependency, path)
        except OSError as error:
            unreadable.append(f"{path}: {error.strerror}")
        except (ValueError, SyntaxError) as error:
            unreadable.append(f"{path}: {error}")
        except (AttributeError, TypeError, RecursionError):
            unreadable.append(f"{path}: it is not laid out as such a file should be")
    found.update(_file_signs(paths))
    packages = {
        dependency.name.lower()
        for dependency in found
        if dependency.ecosystem in _PACKAGE_ECOSYSTEMS and not _technologies(dependency)
    }
    return Stack(_uses(found), sorted(packages), unreadable)


def _uses(found: dict[Dependency, str]) -> list[Use]:
    uses: dict[str, Use] = {}
    # A runtime's own version outranks that of an image or a package.
    for dependency in sorted(found, key=lambda dependency: dependency.ecosystem != "runtime"):
        for name in _technologies(dependency):
            version = _version(name, dependency)
            if name not in uses or (version and not uses[name].version):
                uses[name] = Use(name, version, found[dependency])
    return [uses[name] for name in topics() if name in uses]


def _dependencies(path: str, data: bytes) -> list[Dependency]:
    if len(data) > MANIFEST_BYTES:
        raise ValueError("it is over 1 MiB")
    reader = reader_for(path)
    # PowerShell's `pip freeze > requirements.txt` writes UTF-16.
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    return list(reader(text.replace("\r\n", "\n"))) if reader else []


def _is_own(path: str) -> bool:
    *folders, name = path.lower().split("/")
    return name not in _NOT_THE_PROJECT and all(map(_is_own_folder, folders))


def _is_own_folder(name: str) -> bool:
    return name not in _NOT_THE_PROJECT and (not name.startswith(".") or name in _TELLING_DOT_FOLDERS)


def _walk(folder: Path, most: int) -> Iterator[str]:
    pending = deque([""])
    while pending:
        prefix = pending.popleft()
        with suppress(OSError), os.scandir(folder / prefix) as entries:
            for entry in entries:
                most -= 1
                if most < 0:
                    return
                if entry.is_file(follow_symlinks=False):
                    yield prefix + entry.name
                elif entry.is_dir(follow_symlinks=False) and _is_own_folder(entry.name.lower()):
                    pending.append(f"{prefix}{entry.name}/")


def _file_signs(paths: list[str]) -> Iterator[tuple[Dependency, str]]:
    """Yields what the names of files and folders show, each with the first path that shows it."""
    first: dict[str, str] = {}
    for path in paths:
        for part in path.lower().split("/"):
            first.setdefault(part, path)
            first.setdefault("*." + part.rpartition(".")[2], path)
    for name, path in first.items():
        if f"file:{name}" in _signs():
            yield Dependency("file", name), path
    endings = (path.rpartition(".")[2].lower() for path in paths)
    counts = Counter(ending for ending in endings if f"ext:{ending}" in _signs())
    # One helper script does not make a Python project.
    for ending, count in counts.items():
        if count / counts.total() >= (_SMALL_SHARE if count >= _FEW_FILES else _LARGE_SHARE):
            yield Dependency("ext", ending), first[f"*.{ending}"]


def _technologies(dependency: Dependency) -> list[str]:
    signs = [wildcard for wildcard in _wildcards(dependency.ecosystem) if dependency.sign.startswith(wildcard[:-1])]
    signs.append(dependency.sign)
    if dependency.ecosystem == "terraform":
        # A resource's name starts with its provider's.
        signs.append(dependency.sign.partition("_")[0])
    return [name for sign in signs for name in _signs().get(sign, ())]


@cache
def _signs() -> dict[str, list[str]]:
    """Returns the technologies that each listed sign shows."""
    signs = defaultdict(list)
    for topic in topics().values():
        for sign in topic.signs:
            signs[sign].append(topic.name)
    return signs


@cache
def _wildcards(ecosystem: str) -> list[str]:
    return [sign for sign in _signs() if sign.startswith(ecosystem) and sign.endswith("*")]


def _version(name: str, dependency: Dependency) -> str:
    """Returns the technology's version as skills speak of it, or '' if the dependency does not give it."""
    topic = topics()[name]
    is_main_package = topic.kind in _VERSIONED_KINDS and dependency.sign.startswith(topic.signs[0].rstrip("*"))
    if not is_main_package and dependency.ecosystem not in ("runtime", "image"):
        return ""
    release = release_in(dependency.version)
    length = 2 if name in _TWO_PART_VERSIONS or release[:1] == (0,) else 1
    return ".".join(map(str, release[:length]))
