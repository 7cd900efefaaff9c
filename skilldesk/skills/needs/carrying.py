"""Following a skill's references out of its folder, and carrying what they lead to.

Carried files keep the repository's layout under one folder of the skill, so that the paths between them still hold.
"""

import posixpath
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from skilldesk.errors import Unreadable
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, folded, main_file, path_problem
from skilldesk.skills.need import Need, NeedKind, Problem, Rewrite
from skilldesk.skills.needs.neighbourhood import Neighbourhood, Sibling
from skilldesk.skills.needs.references import SCRIPTS, Reference, is_prose, line_at, references_in, text_of
from skilldesk.skills.reading.layout import Found, ancestors, is_skill_file

CARRIED = "carried"
# All of it goes into a subagent's prompt.
_LARGEST_APPENDIX = 50_000
_MOST_OF_A_PROBLEM = 5
_SECRET_NAME = re.compile(
    r"(^|/)(\.env(?!\.(example|sample|template|dist)$)(\..*)?|[^/]*\.(env|pem|key|p12|pfx|keystore|tfstate|tfvars)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials)|\.(ssh|aws|gnupg)/.*"
    r"|\.?(credentials?|secrets?)(\.(json|ya?ml|toml|txt|ini))?)$",
    re.IGNORECASE,
)
_IN_ANY_PROJECT = re.compile(r"\.|(src|app|lib|tests?|packages|config|public|cmd|internal)/")
_TO_BE_WRITTEN = re.compile(r"(?i)\b(writ|sav|creat|updat|edit|add|append|generat|output|commit)\w*\b[^.`\n]{0,40}`?$")


@dataclass(frozen=True)
class Held:
    """A file of the revision, and where upstream has it."""

    file: File
    upstream: str
    # The carried files that led to it; None for the skill's own.
    via: tuple[str, ...] | None = None
    # Whether it came only as part of a folder.
    is_in_bulk: bool = False


@dataclass(frozen=True)
class SiblingLink:
    sibling: Sibling
    held: Held
    offset: int


class Carrier:
    """One skill's walk, breadth first, so that a limit cuts off what is farthest from it."""

    def __init__(self, around: Neighbourhood, found: Found, own: Sequence[File]) -> None:
        self._around, self._found, self._listing = around, found, around.tree.listing
        self._is_skill = found.kind == Kind.SKILL
        self._plugin = around.plugin_of(found.path)
        # A skill at the root has the repository's layout already.
        self._prefix = _free_folder(own) if found.folder or not self._is_skill else ""
        self.held = [
            Held(file, found.path if file.path == main_file(found.kind) else posixpath.join(found.folder, file.path))
            for file in own
        ]
        self.held.sort(key=lambda held: held.upstream != found.path)
        self._places = {held.upstream: held.file.path for held in self.held}
        self._spellings = {folded(part): part for file in own for part in (file.path, *ancestors(file.path))}
        self._pending = deque(self.held)
        self._count = self._size = 0
        self._refused: dict[str, Problem] = {}
        self._noted = Counter[Problem | None]()
        self.needs: dict[tuple[str, Problem | None], Need] = {}
        self.rewrites: list[Rewrite] = []
        self.links: list[SiblingLink] = []
        self.looked_at: set[str] = set()

    def carry_link(self, path: str) -> bool:
        """Serve what a symbolic link of the skill leads to, in the link's place."""
        link = posixpath.join(self._found.folder, path)
        real = self._around.real(link)
        if not real or real in ancestors(link):
            return False
        self.looked_at |= {real, f"{real}/"}
        paths = self._files_at(real)
        for inner in paths:
            problem = self._take(inner, path + inner[len(real) :], (), link + inner[len(real) :])
            need = Need(NeedKind.FILE, real, path, evidence="a symbolic link", path=real, problem=problem)
            self.needs.setdefault((real, problem), need)
        return (real, None) in self.needs and bool(paths)

    def walk(self) -> None:
        while self._pending:
            held = self._pending.popleft()
            text = text_of(held.file)
            for reference in references_in(text, prose=is_prose(held.file.path)):
                self._follow(held, text, reference)
            if held.via is not None and held.file.path.endswith(SCRIPTS):
                for path in self._named_beside(held.upstream, text):
                    self._carry(held, text, 0, path)

    def _follow(self, held: Held, text: str, reference: Reference) -> None:
        is_code = not is_prose(held.file.path)
        is_name_alone = reference.origin == "unsaid" and "/" not in reference.path
        if is_name_alone and held.via is None and self._prefix:
            return
        for base, served_base in self._bases(held, text, reference):
            written = posixpath.normpath(posixpath.join(base, reference.path.lstrip("/")))
            if not (target := self._existing(written, is_code)) or (is_code and target not in self._listing):
                continue
            if reference.origin == "unsaid" and target not in self._listing:
                continue
            if (sibling := self._around.siblings.get(target)) and sibling.path != self._found.path:
                if not is_code:
                    self.links.append(SiblingLink(sibling, held, reference.start))
                    up = "../" * len(list(ancestors(served_base))) if self._is_skill else ""
                    self.rewrites.append(Rewrite(held.file.path, reference.start, reference.end, up, sibling.path))
            elif (place := self._carry(held, text, reference.start, target)) is not None:
                # An import may leave off its file's ending.
                place = place.removesuffix(target.removeprefix(written)) if is_code else place
                self._rewrite(held, text, reference, served_base, place)
            return
        self._note_missing(held, text, reference)

    def _bases(self, held: Held, text: str, reference: Reference) -> Iterator[tuple[str, str]]:
        """The folders that the path may start from upstream, each with the one that it starts from when served."""
        here, served = posixpath.dirname(held.upstream), posixpath.dirname(held.file.path)
        if reference.origin == "plugin":
            roots = ancestors(self._found.path) if self._plugin is None else [self._plugin]
            yield from ((root, served) for root in roots)
        elif reference.path.startswith("/"):
            yield "", served
        elif reference.origin == "skill":
            yield self._found.folder, ""
        else:
            yield here, served
            # Behind a symbolic link, it was written for the real file's folder.
            yield posixpath.dirname(self._around.real(held.upstream) or held.upstream), served
            yield self._found.folder, ""
            is_for_one_project = self._found.folder.startswith(".")
            if reference.origin == "unsaid" and not is_for_one_project and _may_be_shared(text, reference):
                yield from ((root, served) for root in (self._plugin or "", ""))

    def _existing(self, path: str, is_code: bool) -> str | None:
        inside = path.removeprefix(f"{self._found.folder}/")
        if path in self._places or (
            self._is_skill and inside != path and self._spellings.get(folded(inside)) == inside
        ):
            return path
        if not (real := self._around.real(path)):
            return None
        endings = ("", ".js", ".mjs", ".ts") if is_code else ("",)
        known = (real + ending for ending in endings if real + ending in self._listing)
        is_ignored = any(self._listing[above].mode == "ignored" for above in ancestors(real) if above in self._listing)
        return next(known, real if is_ignored or real in self._around.paths.below else None)

    def _files_at(self, target: str) -> list[str]:
        """A folder that holds skills is the publisher's layout, not a file to read."""
        if target not in self._around.paths.below:
            return [target] if target in self._listing else []
        paths = self._around.paths.below[target]
        return [] if any(path in self._around.siblings for path in paths) else paths

    def _carry(self, held: Held, text: str, offset: int, target: str) -> str | None:
        """Where the file or folder is served, if it is."""
        folder = self._found.folder
        is_own = self._is_skill and folder and f"{target}/".startswith(f"{folder}/")
        if is_own:
            return self._places.get(target, target[len(folder) + 1 :])
        if target in self._places:
            if held.via and target in held.via:
                self._note(held, text, offset, target, Problem.CYCLE)
            return self._places[target]
        is_folder = target in self._around.paths.below
        paths = self._files_at(target) if is_folder else [target]
        self.looked_at.add(f"{target}/" if is_folder and paths else target)
        if len(paths) > (self._around.limits.carried_files if self._is_skill else 1):
            self._note(held, text, offset, target, Problem.TOO_MANY if self._is_skill else Problem.NOT_PROSE)
            return None
        for path in paths:
            if path not in self._places:
                problem = self._take(path, self._place_for(path), (*(held.via or ()), held.upstream), path, is_folder)
                if problem and not (is_folder and problem == Problem.IGNORED):
                    self._note(held, text, offset, path, problem)
        if not any(path in self._places for path in paths):
            return None
        if held.via is None:
            self._note(held, text, offset, target, None)
        return self._place_for(target)

    def _place_for(self, path: str) -> str:
        # Under its own name, some agents would load it as a skill.
        return self._prefix + (f"{path[:-3]}.carried.md" if is_skill_file(path) else path)

    def _take(
        self, path: str, place: str, via: tuple[str, ...], seen_at: str, is_in_bulk: bool = False
    ) -> Problem | None:
        if path not in self._refused:
            taken = self._checked(path, place)
            if isinstance(taken, File):
                self._count, self._size = self._count + 1, self._size + len(taken.data)
                self._places[seen_at] = place
                self._spellings |= {folded(part): part for part in (place, *ancestors(place))}
                self.held.append(Held(taken, seen_at, via, is_in_bulk))
                self._pending.append(self.held[-1])
                return None
            self._refused[path] = taken
        return self._refused[path]

    def _checked(self, path: str, place: str) -> File | Problem:
        limits, real = self._around.limits, self._around.real(path)
        if real is None:
            return Problem.OUTSIDE
        if real not in self._listing or self._listing[real].mode == "ignored":
            return Problem.IGNORED
        if _SECRET_NAME.search(path) or _SECRET_NAME.search(real):
            return Problem.SECRET
        if self._listing[real].mode not in ("file", "executable"):
            return Problem.OUTSIDE
        parts = (place, *ancestors(place))
        if path_problem([place]) or any(self._spellings.get(folded(part), part) != part for part in parts):
            return Problem.UNSAFE
        if not self._is_skill and not is_prose(place):
            return Problem.NOT_PROSE
        if self._count >= limits.carried_files:
            return Problem.TOO_MANY
        if self._size + (self._listing[real].size or 0) <= limits.carried_bytes:
            self._around.fetch([real])
        size = self._size + (self._listing[real].size or 0)
        if size > limits.carried_bytes:
            return Problem.TOO_LARGE
        if not self._is_skill and size > _LARGEST_APPENDIX:
            return Problem.NOT_PROSE
        self.looked_at.add(real)
        try:
            file = self._around.read(real)
        except Unreadable:
            return Problem.MISSING
        return Problem.SECRET if self._around.holds_secret(file) else replace(file, path=place)

    def _named_beside(self, script: str, text: str) -> list[str]:
        """What a script names in its own folder: the modules that it imports and the data that it opens."""
        folder, words = posixpath.dirname(script), set(re.findall(r"[\w-]+", text))
        start = len(folder) + bool(folder)
        names = dict.fromkeys(path[start:].partition("/")[0] for path in self._around.paths.below.get(folder, []))
        used = (
            name
            for name in names
            if name.partition(".")[0] in words
            and re.search(rf"(?:(?:import|from) +\.?|[/\"']){re.escape(name.partition('.')[0])}(?![\w-])", text)
        )
        paths = (posixpath.join(folder, name) for name in used)
        return [path for path in paths if path != script and path not in self._around.siblings]

    def _rewrite(self, held: Held, text: str, reference: Reference, base: str, place: str) -> None:
        is_relative = reference.origin != "plugin" and not reference.path.startswith("/")
        holds = is_relative and posixpath.normpath(posixpath.join(base, reference.path)) == (place or ".")
        if not self._is_skill and place != main_file(Kind.AGENT):
            self.rewrites.append(Rewrite(held.file.path, reference.start, reference.end, f"#{anchor_of(place)}"))
        if holds or not self._is_skill:
            return
        new = posixpath.relpath(f"/{place}", f"/{base}") + "/" * reference.path.endswith("/")
        old = text[reference.start : reference.end]
        if not is_prose(held.file.path) and not new.startswith("../"):
            new = f"./{new}"
        if reference.origin == "plugin" and held.upstream == self._found.path and _is_for_claude(text, reference.start):
            new = f"${{CLAUDE_SKILL_DIR}}/{new}"
        elif " " in new and " " not in old:
            new = quote(new)
        self.rewrites.append(Rewrite(held.file.path, reference.start, reference.end, new))

    def _note_missing(self, held: Held, text: str, reference: Reference) -> None:
        """Only for a path that is plainly meant to be a file outside the skill."""
        is_prose_file = is_prose(held.file.path) and held.via is None
        if not is_prose_file or reference.origin == "unsaid" or not re.search(r"\w\.\w{1,8}$", reference.path):
            return
        # In a block of code it is nearly always an example.
        if text.count("```", 0, reference.start) % 2:
            return
        base = (self._plugin or "") if reference.origin == "plugin" else posixpath.dirname(held.upstream)
        path = posixpath.normpath(posixpath.join(base, reference.path))
        is_own = self._is_skill and f"/{path}".startswith(f"/{self._found.folder}/".replace("//", "/"))
        if path.startswith("../") or (not is_own and not path.startswith("/")):
            self.looked_at.add(path)
            problem = Problem.MISSING if self._around.real(path) else Problem.OUTSIDE
            self._note(held, text, reference.start, path, problem)

    def _note(self, held: Held, text: str, offset: int, path: str, problem: Problem | None) -> None:
        most = {None: 100, Problem.CYCLE: 1}.get(problem, _MOST_OF_A_PROBLEM)
        if (path, problem) not in self.needs and self._noted[problem] < most:
            self._noted[problem] += 1
            where = (held.file.path, *line_at(text, offset))
            self.needs[path, problem] = Need(NeedKind.FILE, path, *where, True, path, problem)


def _may_be_shared(text: str, reference: Reference) -> bool:
    """A path that does not say where it starts may be one in the user's project, which the publisher has too."""
    is_written = _TO_BE_WRITTEN.search(text, max(0, reference.start - 60), reference.start)
    return "/" in reference.path and not _IN_ANY_PROJECT.match(reference.path) and not is_written


def anchor_of(place: str) -> str:
    """The heading under which a subagent holds a carried file."""
    return re.sub(r"\W+", "-", place.lower())


def _free_folder(own: Sequence[File]) -> str:
    taken, name = {folded(file.path.partition("/")[0]) for file in own}, CARRIED
    while name in taken:
        name += "-files"
    return f"{name}/"


def _is_for_claude(text: str, offset: int) -> bool:
    """Front matter and commands that run on loading are read by Claude Code itself, from no particular folder."""
    before = text[max(0, offset - 20_000) : offset]
    in_front_matter = before.lstrip("\ufeff").startswith("---") and "\n---" not in before
    return in_front_matter or bool(re.search(r"(?:!`|```!)[^`]*$", before[-2000:]))
