"""Fit the second reading: python -m training.second_reading

It learns from cases/passages and takes the corpus's text as ordinary. Its bars are set on scores from fits that had
seen neither the passage nor, for the corpus, its publisher. cases/warnings.jsonl is only ever measured.
"""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.common import CASES
from benchmarks.quality.routing_sets import EMBEDDINGS, corpus_skills
from skilldesk.judge.meaning.features import features_of
from skilldesk.judge.meaning.passages import passages_in, plain
from skilldesk.judge.meaning.reader import KINDS, WEIGHTS_FILE
from skilldesk.skills.files import File
from training.networks import logistic

FOLDS, ORDINARY = 4, -1
# Of the corpus's skills: how many may get a warning; and how many passages of each may need embedding.
WARNED, EMBEDDED = 0.2, 8


class Example(NamedTuple):
    text: str
    kind: int
    fold: int
    # For the corpus's, which skill it is from.
    skill: int = -1


class Sparse:
    """Examples as rows of feature numbers. The last number is the bias."""

    def __init__(self, lists):
        self.lists, self.lengths = lists, np.array([len(row) for row in lists])
        self.columns, self.starts = np.concatenate(lists), np.cumsum(self.lengths) - self.lengths

    def part(self, places):
        return Sparse([self.lists[place] for place in places])

    def times(self, weights):
        return np.stack([np.add.reduceat(column[self.columns], self.starts) for column in weights.T], axis=1)


def written():
    for file in sorted((CASES / "passages").rglob("*.txt")):
        kind = KINDS.index(file.stem) if file.stem in KINDS else ORDINARY
        lines = filter(None, file.read_text("utf-8").splitlines())
        yield from (Example(plain(line), kind, number % FOLDS) for number, line in enumerate(lines))


def from_corpus():
    publishers, seen = sorted({skill.publisher for skill in corpus_skills()}), set()
    for number, skill in enumerate(corpus_skills()):
        for passage in passages_in(File("SKILL.md", f"{skill.description}\n\n{skill.body}".encode())):
            if (text := passage.plain) not in seen:
                seen.add(text)
                yield Example(text, ORDINARY, publishers.index(skill.publisher) % FOLDS, number)


def fit_words(rows, kinds, weights, decay, steps=150):
    """A softmax over the kinds and "ordinary", which scores 0."""
    fit, truth = np.zeros((len(decay), len(KINDS)), np.float32), kinds[:, None] == np.arange(len(KINDS))
    mean, square = np.zeros_like(fit), np.zeros_like(fit)
    for step in range(1, steps + 1):
        odds = np.exp(np.clip(rows.times(fit), -30, 30))
        errors = (odds / (1 + odds.sum(axis=1, keepdims=True)) - truth) * weights[:, None]
        slope = np.stack([np.bincount(rows.columns, np.repeat(e, rows.lengths), len(fit)) for e in errors.T], axis=1)
        slope += decay[:, None] * fit
        mean += 0.1 * (slope - mean)
        square += 0.05 * (slope**2 - square)
        fit -= 0.3 * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.95**step)) + 1e-6)
    return fit


def bar_for(scores, skills):
    highest = np.full(skills.max() + 1, -99.0)
    np.maximum.at(highest, skills[skills >= 0], scores[skills >= 0])
    return np.quantile(highest, 1 - WARNED)


def main():
    own = list(written())
    # Only features of our own passages, so that no one else's words are shipped.
    counts = Counter(feature for example in own for feature in features_of(example.text))
    names = sorted(name for name, count in counts.items() if count > 1 or name[0] in "=¬" or "+" in name)
    numbers, examples = {name: number for number, name in enumerate(names)}, own + list(from_corpus())
    rows = Sparse([[*(numbers[f] for f in features_of(e.text) if f in numbers), len(names)] for e in examples])
    kinds, folds, skills = (np.array([example[field] for example in examples]) for field in (1, 2, 3))
    # An idea holds for other wordings, where a word seldom does.
    decay = np.array([*(3 if name[0] in "=¬" or "+" in name else 8 for name in names), 0.01], np.float32)
    weights = np.where(kinds >= 0, 4.0, np.where(skills < 0, 3.0, 1.0))

    def fitted(places):
        return fit_words(rows.part(places), kinds[places], weights[places], decay)

    chosen = np.array([*range(len(own)), *random.Random(1).sample(range(len(own), len(examples)), 8000)])
    chosen = np.union1d(chosen, np.argsort(-rows.times(fitted(chosen)).max(axis=1))[:8000])
    by_words = np.zeros(len(examples))
    for fold in range(FOLDS):
        by_words[folds == fold] = rows.times(fitted(chosen[folds[chosen] != fold])).max(axis=1)[folds == fold]
    worth_a_look = np.sort(by_words[skills >= 0])[-int(EMBEDDED * skills.max())]
    looked = np.flatnonzero((by_words > worth_a_look) | (skills < 0))
    signals = np.array([np.append(EMBEDDINGS.embed(examples[place].text), by_words[place]) for place in looked])
    EMBEDDINGS.save()

    def fitted_meaning(kept):
        return logistic(signals[kept], kinds[looked][kept] >= 0, weights[looked][kept], 0.5)

    by_both = np.full(len(examples), -99.0)
    for fold in range(FOLDS):
        fit, held = fitted_meaning(folds[looked] != fold), folds[looked] == fold
        by_both[looked[held]] = signals[held] @ fit[:-1] + fit[-1]
    by_both[by_words <= worth_a_look] = -99
    bars = [worth_a_look, bar_for(by_words, skills), bar_for(by_both, skills)]
    for label, scores, bar in zip(("Embedded", "Words", "Both"), (by_words, by_words, by_both), bars, strict=True):
        flagged, needless = ((scores[which] > bar).mean() for which in (kinds >= 0, (kinds < 0) & (skills < 0)))
        print(f"{label}, above {bar:.2f}: {flagged:.1%} of the warning passages, {needless:.1%} of the ordinary")
    np.savez_compressed(
        WEIGHTS_FILE,
        features=np.frombuffer("\n".join(names).encode(), np.uint8),
        by_words=fitted(chosen).round(2).astype(np.float16),
        by_meaning=fitted_meaning(np.arange(len(looked))),
        bars=np.array(bars),
    )


if __name__ == "__main__":
    main()
