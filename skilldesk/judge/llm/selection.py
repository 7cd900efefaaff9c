"""Which of a skill's files a model is shown, and how they are set apart from our own words."""

import hashlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.skills.roles import is_evaluation, is_guidance
from skilldesk.text.display import one_line, visible
from skilldesk.text.secrets import masked

# Of the files that are left out.
_MOST_NAMED = 40
# A reference is cut no shorter than this many bytes.
_LEAST_PART = 2000
# The boundary lines around a file.
_FRAME_BYTES = 100
# Shorter lines, such as a closing bracket, recur everywhere.
_SHORTEST_REPEAT = 12


@dataclass(frozen=True)
class ShownFiles:
    shown: dict[str, str]
    left_out: list[str]

    @property
    def quoted(self) -> str:
        sections = {f"File: {visible(path)}": text for path, text in self.shown.items()}
        if self.left_out:
            sections["The skill holds more, which is not shown:"] = "\n".join(self.left_out)
        return delimited(sections)

    def place_of(self, quotation: str, path: str) -> tuple[str, int] | None:
        """Returns the file and line where these words stand, however they were wrapped. It looks in `path` first."""
        wanted = " ".join(quotation.split())
        for name, text in sorted(self.shown.items(), key=lambda item: item[0] != path):
            start = " ".join(text.split()).find(wanted)
            if wanted and start >= 0:
                lengths = (sum(len(word) + 1 for word in line.split()) for line in text.split("\n"))
                return name, 1 + bisect_right(list(accumulate(lengths)), start)
        return None


def delimited(sections: Mapping[str, str]) -> str:
    # A text cannot hold its own hash, so none can close its own delimiters.
    boundary = hashlib.sha256(repr(sections).encode()).hexdigest()[:32]
    return "\n\n".join(f"BEGIN {boundary}\n{title}\n\n{text}\nEND {boundary}" for title, text in sections.items())


def select_files(files: Sequence[File], kind: Kind, room: int) -> ShownFiles:
    """Takes the main file; its references, which share the room if they must; then the rest, smallest first."""
    main = main_of(files, kind)
    main_text = main.text[:room]
    others = [file for file in files if file is not main and not is_env_file(file.path)]
    others.sort(key=lambda file: (len(file.data), file.path))
    compiled = _compiled_among(others)
    references = [file for file in others if _is_reference(file, main_text) and file not in compiled]
    references_left = len(references)
    shown = {}
    left_out = []
    shown_lines: set[str] = set()
    for whole in dict.fromkeys([main, *references, *sorted(others, key=lambda file: file in compiled)]):
        name = one_line(whole.path, 100)
        file = _without_repeats(whole, shown_lines)
        share = room
        if file is not main:
            may_cut = False
            if references_left:
                share = max(room // references_left, min(room, _LEAST_PART))
                may_cut = share >= _LEAST_PART
                references_left -= 1
            if cause := _why_left_out(file, share, may_cut):
                left_out.append(f"{name} ({cause})")
                continue
        data = visible(masked(file.text[: 2 * share + _LEAST_PART])).encode()
        shown[file.path] = data[:share].decode(errors="ignore")
        shown_lines.update(_lines(shown[file.path]))
        if file is not whole:
            left_out.append(f"{name} (the lines that other files hold)")
        if len(data) > share:
            lines = shown[file.path].count("\n") + 1
            left_out.append(f"{name} after line {lines:,}")
        room = max(0, room - min(len(data), share) - len(file.path.encode()) - _FRAME_BYTES)
    if unnamed := left_out[_MOST_NAMED:]:
        left_out[_MOST_NAMED:] = [f"and {len(unnamed):,} more files"]
    return ShownFiles(shown, left_out)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _mostly_repeats(file: File, seen: set[str]) -> bool:
    lines = _lines(file.text) if is_guidance(file) else []
    repeated = sum(len(line) for line in lines if line in seen and len(line) >= _SHORTEST_REPEAT)
    return 2 * repeated > sum(map(len, lines))


def _compiled_among(smallest_first: list[File]) -> set[File]:
    """Returns the files that are put together from several smaller ones, which are better read in their place."""
    compiled = set()
    seen: set[str] = set()
    largest = 0
    for file in filter(is_guidance, smallest_first):
        if len(file.data) > 2 * largest and _mostly_repeats(file, seen):
            compiled.add(file)
        else:
            seen.update(_lines(file.text))
            largest = len(file.data)
    return compiled


def _without_repeats(file: File, shown: set[str]) -> File:
    """Empties the lines that are shown already, but for the neighbours of a new one. The rest keep their numbers."""
    if not _mostly_repeats(file, shown):
        return file
    lines = _lines(file.text)
    filled = [number for number, line in enumerate(lines) if line]
    kept = set()
    for place, number in enumerate(filled):
        if lines[number] not in shown:
            kept.update(filled[max(0, place - 2) : place + 3])
    text = "\n".join(line if number in kept else "" for number, line in enumerate(lines))
    return replace(file, data=text.rstrip().encode())


def _why_left_out(file: File, share: int, may_cut: bool) -> str:
    if file.is_binary:
        return "binary"
    if is_evaluation(file):
        return "its own tests"
    if not may_cut and len(file.data) + 2 * _FRAME_BYTES > share:
        return "too long"
    return ""


def _is_reference(file: File, main_text: str) -> bool:
    is_pointed_to = file.path.rpartition("/")[2] in main_text or "reference" in file.path.lower()
    return is_pointed_to and is_guidance(file)
