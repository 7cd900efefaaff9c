"""Which of a skill's files a model is shown, and how they are set apart from our own words."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from skilldesk.judge.rules.files import is_prose
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.reading.ignored import is_env_file
from skilldesk.text.display import one_line, visible
from skilldesk.text.secrets import masked

_MOST_NAMED, _LEAST_PART, _FRAME_BYTES = 40, 2000, 100
# The publisher's tests and their results: an agent never loads them, and they hold the answers to a trial's tasks.
_EVALUATION = re.compile(r"(?i)(?:^|/)(?:evals?|evaluations?|benchmarks?)(?:/|\.(?:json|jsonl|ya?ml|md)$)")


@dataclass(frozen=True)
class ShownFiles:
    shown: dict[str, str]
    left_out: list[str]

    @property
    def quoted(self) -> str:
        sections = {f"File: {visible(path)}": text for path, text in self.shown.items()}
        more = {"The skill holds more, which is not shown:": "\n".join(self.left_out)} if self.left_out else {}
        return delimited(sections | more)

    def place_of(self, quotation: str, path: str) -> tuple[str, int] | None:
        """The file and line where all these words stand, however they were wrapped. `path` is looked in first."""
        wanted = " ".join(quotation.split())
        for name, text in sorted(self.shown.items(), key=lambda item: item[0] != path) if wanted else []:
            if (start := " ".join(text.split()).find(wanted)) >= 0:
                ends = accumulate(sum(len(word) + 1 for word in line.split()) for line in text.split("\n"))
                return name, 1 + bisect_right(list(ends), start)
        return None


def delimited(sections: Mapping[str, str]) -> str:
    # A text cannot hold its own hash, so none can close its own delimiters.
    boundary = hashlib.sha256(repr(sections).encode()).hexdigest()[:32]
    return "\n\n".join(f"BEGIN {boundary}\n{title}\n\n{text}\nEND {boundary}" for title, text in sections.items())


def is_evaluation(file: File) -> bool:
    return bool(_EVALUATION.search(file.path))


def select_files(files: Sequence[File], kind: Kind, room: int) -> ShownFiles:
    """The main file; its references, which share the room if they must; then the rest, whole and smallest first."""
    main = main_of(files, kind)
    named = main.text[:room]
    others = [file for file in files if file is not main and not is_env_file(file.path)]
    rest = sorted(others, key=lambda file: (len(file.data), file.path))
    references = [file for file in rest if _is_reference(file, named)]
    waiting = len(references)
    shown, left_out = {}, []
    for file in dict.fromkeys([main, *references, *rest]):
        share = room if file is main or not waiting else max(room // waiting, min(room, _LEAST_PART))
        may_cut = file is main or (waiting > 0 and share >= _LEAST_PART)
        waiting -= file is not main and waiting > 0
        is_too_long = not may_cut and len(file.data) + 2 * _FRAME_BYTES > share
        if file is not main and (file.is_binary or is_too_long or is_evaluation(file)):
            cause = "binary" if file.is_binary else "its own tests" if is_evaluation(file) else "too long"
            left_out.append(f"{one_line(file.path, 100)} ({cause})")
            continue
        data = visible(masked(file.text[: 2 * share + _LEAST_PART])).encode()
        shown[file.path] = data[:share].decode(errors="ignore")
        if len(data) > share:
            left_out.append(f"{one_line(file.path, 100)} after line {shown[file.path].count(chr(10)) + 1:,}")
        room = max(0, room - min(len(data), share) - len(file.path.encode()) - _FRAME_BYTES)
    more = len(left_out) - _MOST_NAMED
    return ShownFiles(shown, left_out[:_MOST_NAMED] + ([f"and {more:,} more files"] if more > 0 else []))


def _is_reference(file: File, main_text: str) -> bool:
    is_pointed_to = file.path.rpartition("/")[2] in main_text or "reference" in file.path.lower()
    return is_prose(file) and is_pointed_to and not is_evaluation(file) and "licen" not in file.path.lower()
