"""Reading a project's technologies from its manifests and the names of its files."""

import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from skilldesk.stack.manifests import Dependency, reader_for
from skilldesk.stack.topics import topics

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
_FEW_FILES, _SMALL_SHARE = 3, 0.2
MANIFEST_BYTES = 1024**2


@dataclass(frozen=True)
class Use:
    technology: str
    # The part that skills speak of, such as "19" or "3.12". Empty if no manifest says.
    version: str
    file: str


@dataclass(frozen=True)
class Stack:
    uses: list[Use] = field(default_factory=list)
    # Dependencies that are not on the packaged list, since a skill may still be named for one.
    packages: list[str] = field(default_factory=list)
    # "PATH: cause" for each manifest that was skipped.
    unreadable: list[str] = field(default_factory=list)


def read_folder(folder: Path, most_files: int = 200_000, most_manifests: int = 2000) -> Stack:
    """The shallowest files come first, so low limits give a quick answer that is nearly whole."""

    def read(path: str) -> bytes:
        with (folder / path).open("rb") as file:
            return file.read(MANIFEST_BYTES + 1)

    return read_stack(_walk(folder, most_files), read, most_manifests)


def manifests_among(paths: Iterable[str], most: int = 2000) -> list[str]:
    """The files that `read_stack` will ask for. Most YAML is no manifest, so it has the last turn."""
    found = (path for path in paths if _is_own(path) and reader_for(path))
    return sorted(found, key=lambda path: (path.endswith((".yml", ".yaml")), path.count("/"), path))[:most]


def read_stack(paths: Iterable[str], read: Callable[[str], bytes], most_manifests: int = 2000) -> Stack:
    """`paths` are all of a project's files, with forward slashes."""
    paths, unreadable = list(filter(_is_own, paths)), []
    found: list[tuple[Dependency, str]] = []
    for path in manifests_among(paths, most_manifests):
        try:
            found += [(dependency, path) for dependency in _dependencies(path, read(path))]
        except OSError as error:
            unreadable.append(f"{path}: {error.strerror}")
        except (ValueError, SyntaxError) as error:
            unreadable.append(f"{path}: {error}")
        except (AttributeError, TypeError, RecursionError):
            unreadable.append(f"{path}: it is not laid out as such a file should be")
    uses: dict[str, Use] = {}
    packages = set()
    # A runtime's own version outranks that of an image or a package.
    for dependency, path in sorted([*found, *_file_signs(paths)], key=lambda item: item[0].ecosystem != "runtime"):
        names = _technologies(dependency.ecosystem, dependency.name.lower())
        if not names and dependency.ecosystem in _PACKAGE_ECOSYSTEMS:
            packages.add(dependency.name.lower())
        for name in names:
            use = Use(name, _version(name, dependency), path)
            if name not in uses or (use.version and not uses[name].version):
                uses[name] = use
    return Stack([uses[name] for name in topics() if name in uses], sorted(packages), unreadable)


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
        try:
            with os.scandir(folder / prefix) as entries:
                for entry in entries:
                    if (most := most - 1) < 0:
                        return
                    if entry.is_file(follow_symlinks=False):
                        yield prefix + entry.name
                    elif entry.is_dir(follow_symlinks=False) and _is_own_folder(entry.name.lower()):
                        pending.append(f"{prefix}{entry.name}/")
        except OSError:
            continue


def _file_signs(paths: list[str]) -> Iterator[tuple[Dependency, str]]:
    first: dict[str, str] = {}
    endings = Counter[str]()
    for path in paths:
        for part in path.lower().split("/"):
            first.setdefault(part, path)
            first.setdefault("*." + part.rpartition(".")[2], path)
        if _technologies("ext", ending := path.rpartition(".")[2].lower()):
            endings[ending] += 1
    yield from ((Dependency("file", name), path) for name, path in first.items() if f"file:{name}" in _signs()[0])
    # One helper script does not make a Python project.
    for ending, count in endings.items():
        share = count / endings.total()
        if share >= _SMALL_SHARE or (count >= _FEW_FILES and share >= _SMALL_SHARE / 10):
            yield Dependency("ext", ending), first[f"*.{ending}"]


def _technologies(ecosystem: str, name: str) -> list[str]:
    exact, by_prefix = _signs()
    names = [technology for prefix, technology in by_prefix.get(ecosystem, ()) if name.startswith(prefix)]
    # A Terraform resource starts with its provider's name.
    provider = exact.get(f"terraform:{name.partition('_')[0]}", []) if ecosystem == "terraform" else []
    return names + exact.get(f"{ecosystem}:{name}", []) + provider


@cache
def _signs() -> tuple[dict[str, list[str]], dict[str, list[tuple[str, str]]]]:
    exact: dict[str, list[str]] = {}
    by_prefix: dict[str, list[tuple[str, str]]] = {}
    for topic in topics().values():
        for sign in topic.signs:
            if sign.endswith("*"):
                ecosystem, _, prefix = sign[:-1].partition(":")
                by_prefix.setdefault(ecosystem, []).append((prefix, topic.name))
            else:
                exact.setdefault(sign, []).append(topic.name)
    return exact, by_prefix


def _version(name: str, dependency: Dependency) -> str:
    topic = topics()[name]
    is_named_first = f"{dependency.ecosystem}:{dependency.name.lower()}".startswith(topic.signs[0].rstrip("*"))
    is_its_own = dependency.ecosystem in ("runtime", "image") or (topic.kind in _VERSIONED_KINDS and is_named_first)
    if not is_its_own or not (number := re.search(r"(\d{1,4})(\.\d{1,4})?", dependency.version)):
        return ""
    return number[0] if name in _TWO_PART_VERSIONS or number[1] == "0" else number[1]
