"""Following a skill's references out of its folder, and carrying what they lead to."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from skilldesk.skills import frontmatter
from skilldesk.skills.entry import AGENT_FILE, Kind
from skilldesk.skills.files import File
from skilldesk.skills.need import Need, NeedKind, Problem, Rewrite
from skilldesk.skills.needs.bundled import BundledFile, BundledFiles, anchor_of
from skilldesk.skills.needs.neighbourhood import Neighbourhood, Sibling
from skilldesk.skills.needs.references import SCRIPTS, Reference, is_prose, references_in
from skilldesk.skills.reading.layout import Found, ancestors
from skilldesk.text.lines import line_before
from skilldesk.text.markdown import structure_of

CARRIED = "carried"
# How many needs are kept with each problem, and with none.
_MOST_NEEDS = dict.fromkeys(Problem, 5) | {Problem.CYCLE: 1, None: 100}
_IN_ANY_PROJECT = re.compile(r"\.|(src|app|lib|tests?|packages|config|public|cmd|internal)/")
# A shorter path after one of these could lead into the user's project, and change it.
_DEPENDS_ON_THE_FOLDER = re.compile(r"(?i)\b(?:rm|rmdir|cp|mv|ln|tee|cd|rsync|mkdir|chmod|delete|remove)\b|\S *>")
_TO_BE_WRITTEN = re.compile(r"(?i)\b(writ|sav|creat|updat|edit|add|append|generat|output|commit)\w*\b[^.`\n]{0,40}`?$")


class SiblingMention(NamedTuple):
    sibling: Sibling
    referrer: BundledFile
    offset: int


class Carrier:
    """One skill's walk, breadth first, so that a limit cuts off what is farthest from it."""

    def __init__(self, around: Neighbourhood, found: Found, own: Sequence[File]) -> None:
        self._around = around
        self._found = found
        self._is_skill = found.kind == Kind.SKILL
        self._plugin = around.plugin_of(found.path)
        self._need_counts = Counter[Problem | None]()
        self.bundle = BundledFiles(around, found, own, CARRIED)
        self.needs: dict[tuple[str, Problem | None], Need] = {}
        self.rewrites: list[Rewrite] = []
        self.sibling_links: list[SiblingMention] = []

    def carry_link(self, path: str) -> bool:
        """Serves what a symbolic link of the skill leads to, in the link's place. Returns whether any of it is."""
        link = posixpath.join(self._found.folder, path)
        real = self._around.real(link)
        if not real or real in ancestors(link):
            return False
        self.bundle.looked_at |= {real, f"{real}/"}
        for inner in self._files_at(real):
            ending = inner.removeprefix(real)
            problem = self.bundle.carry(inner, path + ending, link + ending)
            need = Need(NeedKind.FILE, real, path, evidence="a symbolic link", path=real, problem=problem)
            self.needs.setdefault((real, problem), need)
        return (real, None) in self.needs

    def walk(self) -> None:
        # The list grows as files are carried.
        for referrer in self.bundle.files:
            if _is_see_also(referrer):
                continue
            for reference in references_in(referrer.text, prose=is_prose(referrer.file.path)):
                self._follow(referrer, reference)
            if referrer.is_carried and referrer.file.path.endswith(SCRIPTS):
                for path in self._named_beside(referrer):
                    self._carry(referrer, 0, path)

    def _follow(self, referrer: BundledFile, reference: Reference) -> None:
        is_code = not is_prose(referrer.file.path)
        is_bare = reference.origin == "unsaid"
        if reference.origin == "installed":
            self._follow_installed(referrer, reference)
            return
        if is_bare and "/" not in reference.path and not referrer.is_carried and self.bundle.prefix:
            return
        for upstream_base, served_base in self._bases(referrer, reference):
            written = posixpath.normpath(posixpath.join(upstream_base, reference.path.lstrip("/")))
            target = self._existing(written, is_code)
            must_be_a_file = is_code or is_bare
            if not target or (must_be_a_file and target not in self._around.listing):
                continue
            if _is_readme(referrer.upstream) and target.lower() == "readme.md" and self._found.folder:
                return
            sibling = self._around.siblings.get(target)
            if sibling and sibling.path != self._found.path:
                if not is_code:
                    self._link_to(sibling, referrer, reference, served_base)
                return
            place = self._carry(referrer, reference.start, target)
            if place is None:
                return
            if is_code:
                # An import may leave off its file's ending.
                place = place.removesuffix(target.removeprefix(written))
            if new := self._new_path(referrer, reference, served_base, place):
                self.rewrites.append(Rewrite(referrer.file.path, reference.start, reference.end, new))
            return
        if not (is_code or is_bare or referrer.is_carried):
            self._record_missing(referrer, reference)

    def _follow_installed(self, referrer: BundledFile, reference: Reference) -> None:
        """A skill that finds its own file in one agent's folder would not find it in any other."""
        name, _, path = reference.path.partition("/")
        own = self._around.siblings.get(self._found.path)
        is_own = self._is_skill and own and name in (own.name, posixpath.basename(self._found.folder))
        line = line_before(referrer.text, reference.start, 200)
        if not (is_own and path and self.bundle.serves(posixpath.normpath(path))):
            written = referrer.text[reference.start : reference.end]
            self._follow(referrer, reference._replace(path=written, origin="unsaid"))
        elif not is_prose(referrer.file.path) or _DEPENDS_ON_THE_FOLDER.search(line):
            self._record(referrer, reference.start, referrer.text[reference.start : reference.end], Problem.INSTALLED)
        else:
            is_for_claude = referrer.upstream == self._found.path and _is_for_claude(referrer.text, reference.start)
            new = f"${{CLAUDE_SKILL_DIR}}/{path}" if is_for_claude else path
            self.rewrites.append(Rewrite(referrer.file.path, reference.start, reference.end, new))

    def _bases(self, referrer: BundledFile, reference: Reference) -> Iterator[tuple[str, str]]:
        """Yields the folders that the path may start from upstream, each with the one it starts from when served."""
        served = posixpath.dirname(referrer.file.path)
        if reference.origin == "plugin":
            for root in ancestors(self._found.path) if self._plugin is None else [self._plugin]:
                yield root, served
        elif reference.path.startswith("/"):
            yield "", served
        elif reference.origin == "skill":
            yield self._found.folder, ""
        else:
            yield posixpath.dirname(referrer.upstream), served
            # Behind a symbolic link, it was written for the real file's folder.
            yield posixpath.dirname(self._around.real(referrer.upstream) or referrer.upstream), served
            yield self._found.folder, ""
            is_for_one_project = self._found.folder.startswith(".")
            if reference.origin == "unsaid" and not is_for_one_project and _may_be_shared(referrer.text, reference):
                yield self._plugin or "", served
                yield "", served

    def _existing(self, path: str, is_code: bool) -> str | None:
        """Returns the file or folder of the source that a path stands for."""
        inside = path.removeprefix(f"{self._found.folder}/")
        if path in self.bundle.places or (self._is_skill and inside != path and self.bundle.serves(inside)):
            return path
        real = self._around.real(path)
        if not real:
            return None
        listing = self._around.listing
        for ending in ("", ".js", ".mjs", ".ts") if is_code else ("",):
            if real + ending in listing:
                return real + ending
        is_ignored = any(listing[above].mode == "ignored" for above in ancestors(real) if above in listing)
        return real if is_ignored or real in self._around.paths.below else None

    def _files_at(self, target: str) -> list[str]:
        """A folder that holds skills gives none: it is the publisher's layout, and nothing to read."""
        if target not in self._around.paths.below:
            return [target] if target in self._around.listing else []
        paths = self._around.paths.below[target]
        return paths if self._around.siblings.keys().isdisjoint(paths) else []

    def _link_to(self, sibling: Sibling, referrer: BundledFile, reference: Reference, served_base: str) -> None:
        self.sibling_links.append(SiblingMention(sibling, referrer, reference.start))
        way_up = "../" * len(list(ancestors(served_base))) if self._is_skill else ""
        self.rewrites.append(Rewrite(referrer.file.path, reference.start, reference.end, way_up, sibling.path))

    def _carry(self, referrer: BundledFile, offset: int, target: str) -> str | None:
        """Returns where the file or folder is served, or None if it is not."""
        bundle = self.bundle
        folder = self._found.folder
        if self._is_skill and folder and f"{target}/".startswith(f"{folder}/"):
            return bundle.places.get(target, target[len(folder) + 1 :])
        if target in bundle.places:
            if target in referrer.via:
                self._record(referrer, offset, target, Problem.CYCLE)
            return bundle.places[target]
        is_folder = target in self._around.paths.below
        paths = self._files_at(target) if is_folder else [target]
        bundle.looked_at.add(f"{target}/" if is_folder and paths else target)
        if len(paths) > (self._around.limits.carried_files if self._is_skill else 1):
            self._record(referrer, offset, target, Problem.TOO_MANY if self._is_skill else Problem.NOT_PROSE)
            return None
        for path in paths:
            if path not in bundle.places:
                problem = bundle.carry(
                    path, bundle.place_for(path), path, (*referrer.via, referrer.upstream), is_folder
                )
                if problem and not (is_folder and problem == Problem.IGNORED):
                    self._record(referrer, offset, path, problem)
        if bundle.places.keys().isdisjoint(paths):
            return None
        if not referrer.is_carried:
            self._record(referrer, offset, target, None)
        return bundle.place_for(target)

    def _named_beside(self, script: BundledFile) -> Iterator[str]:
        """Yields what a script names in its own folder: the modules that it imports and the data that it opens."""
        folder = posixpath.dirname(script.upstream)
        words = set(re.findall(r"[\w-]+", script.text))
        below = self._around.paths.below.get(folder, [])
        for name in dict.fromkeys(path.removeprefix(f"{folder}/").partition("/")[0] for path in below):
            stem = name.partition(".")[0]
            path = posixpath.join(folder, name)
            if stem not in words or path == script.upstream or path in self._around.siblings:
                continue
            if re.search(rf"(?:(?:import|from) +\.?|[/\"']){re.escape(stem)}(?![\w-])", script.text):
                yield path

    def _new_path(self, referrer: BundledFile, reference: Reference, base: str, place: str) -> str:
        """Returns what must stand in the reference's place to lead there, or '' if it can stay."""
        if not self._is_skill:
            return "" if place == AGENT_FILE else f"#{anchor_of(place)}"
        is_relative = reference.origin != "plugin" and not reference.path.startswith("/")
        if is_relative and posixpath.normpath(posixpath.join(base, reference.path)) == (place or "."):
            return ""
        new = posixpath.relpath(f"/{place}", f"/{base}")
        if reference.path.endswith("/"):
            new += "/"
        if not is_prose(referrer.file.path) and not new.startswith("../"):
            new = f"./{new}"
        is_in_main_file = referrer.upstream == self._found.path
        if reference.origin == "plugin" and is_in_main_file and _is_for_claude(referrer.text, reference.start):
            return f"${{CLAUDE_SKILL_DIR}}/{new}"
        if " " in new and " " not in referrer.text[reference.start : reference.end]:
            return quote(new)
        return new

    def _record_missing(self, referrer: BundledFile, reference: Reference) -> None:
        """Only a path that is plainly meant to be a file outside the skill is recorded."""
        if not re.search(r"\w\.\w{1,8}$", reference.path):
            return
        base = (self._plugin or "") if reference.origin == "plugin" else posixpath.dirname(referrer.upstream)
        path = posixpath.normpath(posixpath.join(base, reference.path))
        is_own = self._is_skill and path.startswith(posixpath.join(self._found.folder, ""))
        is_outside = path.startswith("../") or not (is_own or path.startswith("/"))
        # In a block of code it is nearly always an example.
        if is_outside and not structure_of(referrer.text).is_code_at(reference.start):
            self.bundle.looked_at.add(path)
            problem = Problem.MISSING if self._around.real(path) else Problem.OUTSIDE
            self._record(referrer, reference.start, path, problem)

    def _record(self, referrer: BundledFile, offset: int, path: str, problem: Problem | None) -> None:
        if (path, problem) not in self.needs and self._need_counts[problem] < _MOST_NEEDS[problem]:
            self._need_counts[problem] += 1
            self.needs[path, problem] = Need(NeedKind.FILE, path, *referrer.cite(offset), path=path, problem=problem)


def _is_see_also(bundled: BundledFile) -> bool:
    """A README is for people. What it links to, and a repository's own README, lead to all of that repository."""
    reached_from_readme = bool(bundled.via) and _is_readme(bundled.via[-1])
    is_an_overview = bundled.upstream.lower() == "readme.md"
    return bundled.is_carried and is_prose(bundled.upstream) and (reached_from_readme or is_an_overview)


def _is_readme(path: str) -> bool:
    return posixpath.basename(path).lower() == "readme.md"


def _may_be_shared(text: str, reference: Reference) -> bool:
    """A path that does not say where it starts may be one in the user's project, which the publisher has too."""
    is_written = _TO_BE_WRITTEN.search(text, max(0, reference.start - 60), reference.start)
    return "/" in reference.path and not _IN_ANY_PROJECT.match(reference.path) and not is_written


def _is_for_claude(text: str, offset: int) -> bool:
    """Front matter and commands that run on loading are read by Claude Code itself, from no particular folder."""
    before = text[max(0, offset - 20_000) : offset]
    return frontmatter.is_unclosed(before) or bool(re.search(r"(?:!`|```!)[^`]*$", before[-2000:]))
