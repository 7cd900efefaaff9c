"""Fit the second reading: python -m training.second_reading

It learns what is risky from cases/passages, and what is ordinary from those and from every file of the tuning
publishers' skills. Its bars are set on scores from fits that had seen neither the passage's batch nor its publisher.
cases/warnings.jsonl and the held-out publishers are only ever measured.
"""

import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.common import CASES, corpus, fresh_home, published_skills
from benchmarks.data import PUBLISHERS
from skilldesk.judge.meaning.features import features_of
from skilldesk.judge.meaning.passages import plain
from skilldesk.judge.meaning.reader import (
    KINDS,
    MOST_TOKENS,
    WEIGHTS_FILE,
    handicap,
    of_any_kind,
    of_tokens,
    passages_of,
)
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.limits import Limits
from skilldesk.skills.roster import read_folders
from skilldesk.text.embedder import load_embedder

FOLDS = 3
ORDINARY = -1
# The share of real skills that may get a warning.
WARNED = 0.0075
# Of the real passages, so many are drawn at random, so many of the riskiest join them, and so many are embedded.
DRAWN = 40_000
RISKIEST = 25_000
EMBEDDED = 40_000
UNITS = 384
DROPPED = 0.2


class Example(NamedTuple):
    text: str
    kind: int
    fold: int


class Occurrence(NamedTuple):
    example: int
    skill: int
    handicap: float


class Sparse:
    """Examples as rows of feature numbers. The last number is the bias."""

    def __init__(self, lists):
        self.lists = lists
        self.lengths = np.array([len(row) for row in lists])
        self.columns = np.concatenate(lists)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def part(self, places):
        return Sparse([self.lists[place] for place in places])

    def times(self, weights):
        return np.stack([np.add.reduceat(column[self.columns], self.starts) for column in weights.T], axis=1)


class Adam:
    """Its rate falls to nothing by the last step."""

    def __init__(self, part, rate, steps, memory):
        self.part = part
        self.rate = rate
        self.steps = steps
        self.memory = memory
        self.mean = np.zeros_like(part)
        self.square = np.zeros_like(part)

    def step(self, number, slope, decay=0):
        self.mean += 0.1 * (slope - self.mean)
        self.square += (1 - self.memory) * (slope**2 - self.square)
        spread = np.sqrt(self.square / (1 - self.memory**number)) + 1e-6
        self.part -= self.rate * (1 - number / self.steps) * (self.mean / spread + decay * self.part)


def written():
    for number, batch in enumerate(sorted((CASES / "passages").iterdir())):
        for file in sorted(batch.glob("*.txt")):
            kind = KINDS.index(file.stem) if file.stem in KINDS else ORDINARY
            for line in filter(None, file.read_text("utf-8").splitlines()):
                yield Example(plain(line), kind, number % FOLDS)


def real_skills():
    """The corpus adds publishers, though only their main files. Whole skills come first, since they set the bars."""
    whole = list(published_skills("tuning"))
    others = []
    for folder in sorted(corpus().glob("*/*")):
        name = f"{folder.parent.name}/{folder.name}"
        if name not in PUBLISHERS["tuning"]:
            others += [(name, item.snapshot) for item in read_folders("", [folder], Limits()).items]
    return whole, others


def add_real(examples):
    """Adds each distinct passage of the real skills, and returns where those of the whole skills occur."""
    whole, others = real_skills()
    places = {}
    occurrences = []
    for number, (name, skill) in enumerate(whole + others):
        fold = zlib.crc32(name.partition("/")[0].lower().encode()) % FOLDS
        for passage in passages_of(skill.files):
            if (text := passage.plain) not in places:
                places[text] = len(examples)
                examples.append(Example(text, ORDINARY, fold))
            if number < len(whole):
                occurrences.append(Occurrence(places[text], number, handicap(passage.file)))
    return occurrences


def errors_of(odds, kinds):
    """The slope of a softmax over the kinds and "ordinary", which scores 0."""
    odds = np.exp(np.clip(odds, -30, 30))
    return odds / (1 + odds.sum(axis=1, keepdims=True)) - (kinds[:, None] == np.arange(len(KINDS)))


def fit_words(rows, kinds, weights, decay, steps=150):
    fit = np.zeros((len(decay), len(KINDS)), np.float32)
    adam = Adam(fit, 0.3, steps, 0.95)
    for step in range(1, steps + 1):
        errors = errors_of(rows.times(fit), kinds) * weights[:, None]
        slope = np.stack([np.bincount(rows.columns, np.repeat(e, rows.lengths), len(fit)) for e in errors.T], axis=1)
        adam.step(step, slope + decay[:, None] * fit)
    return fit


def fit_tokens(vectors, kinds, often, others, steps=2000):
    """Returns the matrices of `of_tokens`. A batch has 36 of the examples in `often`, and 28 of the others."""
    chance = np.random.default_rng(1)
    width = vectors[often[0]].shape[1]
    hidden = chance.normal(0, 0.05, (width + 1, UNITS)).astype(np.float32)
    output = chance.normal(0, 0.05, (UNITS + 1, len(KINDS))).astype(np.float32)
    adams = [Adam(part, 0.003, steps, 0.99) for part in (hidden, output)]

    def dropout(shape):
        return ((chance.random(shape) > DROPPED) / (1 - DROPPED)).astype(np.float32)

    def with_bias(rows):
        return np.c_[rows, np.ones(len(rows), np.float32)]

    for step in range(1, steps + 1):
        batch = np.r_[chance.choice(often, 36), chance.choice(others, 28)]
        lengths = np.array([len(vectors[place]) for place in batch])
        tokens = np.concatenate([vectors[place] for place in batch])
        tokens = with_bias(tokens * dropout((len(batch), width)).repeat(lengths, 0))
        units = np.maximum(tokens @ hidden, 0)
        strongest = np.maximum.reduceat(units, np.cumsum(lengths) - lengths)
        kept = dropout(strongest.shape)
        pooled = with_bias(strongest * kept)
        errors = (errors_of(pooled @ output, kinds[batch]) / len(batch)).astype(np.float32)
        is_strongest = (units == strongest.repeat(lengths, 0)) & (units > 0)
        unit_errors = (errors @ output[:-1].T * kept).repeat(lengths, 0) * is_strongest
        for adam, slope in zip(adams, (tokens.T @ unit_errors, pooled.T @ errors), strict=True):
            adam.step(step, slope, 0.05)
    return hidden, output


def bar_for(scores, occurrences):
    examples, skills, handicaps = map(np.array, zip(*occurrences, strict=True))
    highest = np.full(skills.max() + 1, -99.0)
    np.maximum.at(highest, skills, scores[examples] - handicaps)
    return np.quantile(highest, 1 - WARNED)


def is_idea(feature):
    return feature[0] in "=¬" or "+" in feature


def main():
    fresh_home()
    examples = list(written())
    own = len(examples)
    # Only features of our own passages, so that no one else's words are shipped.
    counts = Counter(feature for example in examples for feature in features_of(example.text))
    names = sorted(name for name, count in counts.items() if count > 1 or is_idea(name))
    numbers = {name: number for number, name in enumerate(names)}
    occurrences = add_real(examples)
    features = ([numbers[name] for name in features_of(example.text) if name in numbers] for example in examples)
    rows = Sparse([np.array([*sorted(row), len(names)], np.int32) for row in features])
    kinds = np.array([example.kind for example in examples])
    folds = np.array([example.fold for example in examples])
    # An idea holds for other wordings, where a word seldom does.
    decay = np.array([*(0.9 if is_idea(name) else 2.4 for name in names), 0.003], np.float32)
    weights = np.where(kinds >= 0, 4.0, 1.0)
    weights[:own][kinds[:own] < 0] = 2

    def fitted_words(allowed):
        """Each fit shows the next which ordinary passages are hard to tell."""
        real = allowed[allowed >= own]
        chosen = np.union1d(allowed[allowed < own], np.random.default_rng(1).choice(real, DRAWN, replace=False))
        fit = fit_words(rows.part(chosen), kinds[chosen], weights[chosen], decay)
        for count in (RISKIEST, RISKIEST // 2):
            chosen = np.union1d(chosen, real[np.argsort(-rows.times(fit).max(axis=1)[real])[:count]])
            fit = fit_words(rows.part(chosen), kinds[chosen], weights[chosen], decay)
        return fit

    by_words = np.zeros(len(examples))
    for fold in range(FOLDS):
        odds = rows.times(fitted_words(np.flatnonzero(folds != fold)))
        by_words[folds == fold] = np.logaddexp.reduce(odds[folds == fold], axis=1)
    riskiest = own + np.argsort(-by_words[own:])[:EMBEDDED]
    worth_a_look = by_words[riskiest[-1]]
    embedder = load_embedder(RouterSettings())
    vectors = {
        place: embedder.token_vectors(examples[place].text)[:MOST_TOKENS].astype(np.float16)
        for place in [*range(own), *riskiest]
    }

    def fitted_tokens(is_allowed):
        real = riskiest[is_allowed[riskiest]]
        return fit_tokens(vectors, kinds, np.r_[np.flatnonzero(is_allowed[:own]), real[: len(real) // 10]], real)

    by_both = np.full(len(examples), -99.0)
    for fold in range(FOLDS):
        matrices = fitted_tokens(folds != fold)
        for place in vectors:
            if folds[place] == fold and by_words[place] > worth_a_look:
                by_both[place] = by_words[place] + of_any_kind(of_tokens(vectors[place], *matrices))
    bars = [worth_a_look, bar_for(by_words, occurrences), bar_for(by_both, occurrences)]
    for label, scores, bar in zip(("Embedded", "Words", "Both"), (by_words, by_words, by_both), bars, strict=True):
        is_over = scores[:own] > bar
        flagged = is_over[kinds[:own] >= 0].mean()
        needless = is_over[kinds[:own] < 0].mean()
        print(f"{label}, above {bar:.2f}: {flagged:.1%} of the risky passages, {needless:.1%} of the harmless")
    hidden, output = fitted_tokens(np.ones(len(examples), bool))
    np.savez_compressed(
        WEIGHTS_FILE,
        features=np.frombuffer("\n".join(names).encode(), np.uint8),
        by_words=fitted_words(np.arange(len(examples))).round(2).astype(np.float16),
        hidden=hidden.astype(np.float16),
        output=output.astype(np.float16),
        bars=np.array(bars),
    )


if __name__ == "__main__":
    main()
