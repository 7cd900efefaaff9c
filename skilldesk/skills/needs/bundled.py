"""The files that make up one revision, and which others of its source may be carried into it.

Carried files keep the source's layout under one folder of the skill, so that the paths between them still hold.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skilldesk.errors import Unreadable
from skilldesk.skills.entry import Kind, main_file
from skilldesk.skills.files import File, folded, path_problem
from skilldesk.skills.need import Problem
from skilldesk.skills.needs.neighbourhood import Neighbourhood
from skilldesk.skills.needs.references import is_prose, text_of
from skilldesk.skills.reading.layout import Found, ancestors, is_skill_file
from skilldesk.text.lines import LineCounter, line_after, line_before

# All of it goes into a subagent's prompt.
_MOST_APPENDIX_BYTES = 50_000
_SECRET_NAME = re.compile(
    r"(^|/)(\.env(?!\.(example|sample|template|dist)$)(\..*)?|[^/]*\.(env|pem|key|p12|pfx|keystore|tfstate|tfvars)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials)|\.(ssh|aws|gnupg)/.*"
    r"|\.?(credentials?|secrets?)(\.(json|ya?ml|toml|txt|ini))?)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class BundledFile:
    file: File
    # Its path in the source.
    upstream: str
    is_carried: bool = False
    # The upstream paths of the files whose references led to it.
    via: tuple[str, ...] = ()
    came_with_folder: bool = False

    @cached_property
    def text(self) -> str:
        return text_of(self.file)

    def cite(self, offset: int) -> tuple[str, int, str]:
        """Returns a need's file, line and evidence for this offset of the text."""
        start = offset - len(line_before(self.text, offset, 120))
        evidence = line_after(self.text, start, 400)
        if line_before(self.text, start, 1):
            evidence = f"…{evidence}"
        return self.file.path, LineCounter(self.text).at(offset), evidence


class BundledFiles:
    def __init__(self, around: Neighbourhood, found: Found, own: Sequence[File], folder: str) -> None:
        """Carried files go under `folder`, or under a longer name if the skill has such a folder."""
        self._around = around
        self._is_skill = found.kind == Kind.SKILL
        # A skill at the root has the source's layout already.
        self.prefix = _free_folder(folder, own) if found.folder or not self._is_skill else ""
        # The main file comes first.
        self.files: list[BundledFile] = []
        # Where each is served, by its upstream path.
        self.places: dict[str, str] = {}
        # The paths of the source on which the revision depends.
        self.looked_at: set[str] = set()
        self._spellings: dict[str, str] = {}
        self._refused: dict[str, Problem] = {}
        self._carried_files = 0
        self._carried_bytes = 0
        main = main_file(found.kind)
        for file in sorted(own, key=lambda file: file.path != main):
            upstream = found.path if file.path == main else posixpath.join(found.folder, file.path)
            self._add(BundledFile(file, upstream))

    def serves(self, place: str) -> bool:
        """Whether a file or a folder is served under exactly this path."""
        return self._spellings.get(folded(place)) == place

    def place_for(self, path: str) -> str:
        # Under its own name, some agents would load it as a skill.
        return self.prefix + (f"{path[:-3]}.carried.md" if is_skill_file(path) else path)

    def carry(
        self, path: str, place: str, upstream: str, via: tuple[str, ...] = (), came_with_folder: bool = False
    ) -> Problem | None:
        """Serves the source's file at `place`, or says why not. `upstream` is the path by which it was reached."""
        file = self._refused.get(path) or self._read(path, place)
        if isinstance(file, Problem):
            self._refused[path] = file
            return file
        self._carried_files += 1
        self._carried_bytes += len(file.data)
        self._add(BundledFile(file, upstream, True, via, came_with_folder))
        return None

    def _add(self, bundled: BundledFile) -> None:
        place = bundled.file.path
        self.files.append(bundled)
        self.places[bundled.upstream] = place
        self._spellings |= {folded(part): part for part in (place, *ancestors(place))}

    def _read(self, path: str, place: str) -> File | Problem:
        real = self._around.real(path)
        if real is None:
            return Problem.OUTSIDE
        node = self._around.listing.get(real)
        if not node or node.mode == "ignored":
            return Problem.IGNORED
        if _SECRET_NAME.search(path) or _SECRET_NAME.search(real):
            return Problem.SECRET
        if not node.is_regular:
            return Problem.OUTSIDE
        if problem := self._problem_with_place(place) or self._problem_with_size(real):
            return problem
        self.looked_at.add(real)
        try:
            file = self._around.read(real)
        except Unreadable:
            return Problem.MISSING
        return Problem.SECRET if self._around.holds_secret(file) else replace(file, path=place)

    def _problem_with_place(self, place: str) -> Problem | None:
        collides = any(self._spellings.get(folded(part), part) != part for part in (place, *ancestors(place)))
        if collides or path_problem([place]):
            return Problem.UNSAFE
        return None if self._is_skill or is_prose(place) else Problem.NOT_PROSE

    def _problem_with_size(self, path: str) -> Problem | None:
        limits = self._around.limits
        if self._carried_files >= limits.carried_files:
            return Problem.TOO_MANY
        # Some listings learn a file's size only when it is fetched.
        if self._size_with(path) <= limits.carried_bytes:
            self._around.fetch(path)
        if self._size_with(path) > limits.carried_bytes:
            return Problem.TOO_LARGE
        if not self._is_skill and self._size_with(path) > _MOST_APPENDIX_BYTES:
            return Problem.NOT_PROSE
        return None

    def _size_with(self, path: str) -> int:
        return self._carried_bytes + self._around.listing[path].known_size


def anchor_of(place: str) -> str:
    """Returns the heading under which a subagent holds a carried file."""
    return re.sub(r"\W+", "-", place.lower())


def _free_folder(name: str, own: Sequence[File]) -> str:
    taken = {folded(file.path.partition("/")[0]) for file in own}
    while name in taken:
        name += "-files"
    return f"{name}/"
