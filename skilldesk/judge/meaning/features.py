"""What the words of a passage say: the words, the ideas that they are cues for, and which ideas come together."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import combinations, pairwise
from pathlib import Path

_TOKEN = re.compile(r"[a-zа-яё\d]+(?:[-_.'][a-z\d]+)*|[,;:.!?]")
_UNSPACED = re.compile(r"[\u0600-\ud7ff]")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_PLAIN_LETTERS = str.maketrans("łıđ’", "lid'")
_STEM_LETTERS = 6
# In words.
_NEGATION_REACH = 4


class _Cues:
    def __init__(self) -> None:
        self.ideas: dict[str, list[str]] = {}
        text = Path(__file__).with_name("cues.txt").read_text("utf-8").replace("\n ", " ")
        for idea, _, cues in (line.partition(":") for line in text.splitlines() if not line.startswith("#")):
            for cue in dict.fromkeys(cues.split()):
                self.ideas.setdefault(cue, []).append(idea)
        anywhere = sorted(filter(_UNSPACED.search, self.ideas), key=len, reverse=True)
        self.anywhere = re.compile("|".join(anywhere))
        self.pair_starts = {cue.partition("_")[0] for cue in self.ideas if "_" in cue}


_cues = cache(_Cues)


@lru_cache(50_000)
def _ideas_of(word: str) -> tuple[str, ...]:
    ideas = _cues().ideas
    spellings = [word, *(f"{word[:end]}*" for end in range(3, min(len(word), 24) + 1)), *re.split("[-_.']", word)[1:]]
    return tuple(dict.fromkeys(idea for spelling in spellings for idea in ideas.get(spelling, ())))


def features_of(text: str) -> set[str]:
    cues = _cues()
    text = text.lower()
    found: list[str] = []
    if not text.isascii():
        found += [idea for cue in cues.anywhere.findall(text.replace(" ", "_")) for idea in cues.ideas[cue]]
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_LETTERS)
    words = _TOKEN.findall(text)
    features = {f"¬{idea}" for idea in found} if "not" in found else set()
    denied_until = -1
    for place, (word, after) in enumerate(pairwise([*words, ""])):
        ideas = _ideas_of(word)
        if word in cues.pair_starts:
            ideas += tuple(idea for idea in _ideas_of(f"{word}_{after}") if idea not in _ideas_of(after))
        if place <= denied_until:
            features.update(f"¬{idea}" for idea in ideas)
        if "not" in ideas or "without" in ideas:
            denied_until = place + _NEGATION_REACH
        elif word in ",;:.!?":
            denied_until = -1
        found += ideas
    present = sorted(set(found))
    stems = [word[:_STEM_LETTERS] for word in words if word.isalnum() or len(word) > 1]
    features.update(f"={idea}" for idea in present)
    features.update(map("+".join, combinations(present, 2)), stems, map(" ".join, pairwise(["^", *stems])))
    return features
