"""Public skills as numbers: their words' statistics, their vectors' axes, and a glossary for other languages."""

import math
import re
from collections import Counter, defaultdict

import numpy as np
from tokenizers import Tokenizer

from benchmarks.quality.routing_sets import EMBEDDINGS, HELD_OUT, OPTIONS, entry_of
from skilldesk.router.corpus_stats import PROBE, UNKNOWN
from skilldesk.router.index.entry_texts import EntryTexts
from skilldesk.router.index.reader import Field
from skilldesk.router.query.translation import function_words, language_folder
from skilldesk.text import words
from skilldesk.text.embedder import model_folder
from skilldesk.text.multilingual import MultilingualEncoder

OTHER_LANGUAGES = ("NomaDamas/k-skill", "khalilbenaz/claude-skills-collection")


def _packed(texts):
    return np.frombuffer(" ".join(texts).encode(), np.uint8)


def _coarse(vectors, steps):
    """Few distinct values compress well, and change a cosine by about 0.01."""
    return np.round(vectors / np.abs(vectors).max(axis=1, keepdims=True) * steps).astype(np.int8)


def _shared(skills, items_of, publishers):
    """How many skills hold each item that so many publishers use. What one alone says is theirs."""
    holders, users = Counter(), defaultdict(set)
    for skill in skills:
        holders.update(items := set(items_of(skill)))
        for item in items:
            users[item].add(skill.publisher)
    shared = (item for item in holders if len(users[item]) >= publishers)
    return {item: holders[item] for item in sorted(shared, key=lambda item: (-holders[item], item))}


def _english(skills):
    return [skill for skill in skills if skill.publisher not in OTHER_LANGUAGES]


def _words(skill):
    return re.findall(r"\b[a-z]{2,20}\b", f"{skill.name} {skill.description} {words.prose(skill.body)}".lower())


def _everyday_words():
    tokens = Tokenizer.from_file(str(model_folder(OPTIONS) / "tokenizer.json")).compile().get_vocab()
    return {token for token in tokens if re.fullmatch("[a-z]{3,}", token)}


def word_statistics(skills):
    skills = _english(skills)
    stems = {skill: EntryTexts.of(entry_of(skill), skill.document).stems for skill in skills}
    whole = _shared(skills, lambda skill: stems[skill][Field.WHOLE], 2)
    whole = {stem: count for stem, count in whole.items() if stem.isascii()}
    in_head = Counter(stem for skill in skills for stem in set(stems[skill][Field.HEAD]))
    facts = [
        (
            math.log((len(skills) + 1) / count) / math.log(len(skills) + 1),
            (in_head[stem] + 0.3) / (count + 2),
        )
        for stem, count in whole.items()
    ]
    of_skills = [word for word, count in _shared(skills, _words, 2).items() if count > 2]
    # An everyday word that skills do not use is no typo.
    everyday = sorted(_everyday_words() - set(of_skills))
    return {
        "stems": _packed(whole),
        "facts": np.array([*facts, UNKNOWN]).round(2).astype(np.float16),
        "vocabulary": _packed(of_skills + everyday),
        "skill_words": len(of_skills),
    }


def write_corpus(skills, folder):
    texts = (EntryTexts.of(entry_of(skill), skill.document, EMBEDDINGS.gloss) for skill in skills)
    vectors = np.array([text.vector(EMBEDDINGS.embed) for text in texts])
    axes = np.linalg.svd(vectors, full_matrices=False)[2][:96].T.astype(np.float16)
    arrays = word_statistics(skills) | {"probe": EMBEDDINGS.embed(PROBE), "axes": axes}
    np.savez_compressed(folder / "world.npz", **arrays)
    return folder / "world.npz"


def glossary(skills):
    """The words that skills share, each with the multilingual encoder's vector of it.

    Held-out publishers are always left out, so that the packaged one can be measured on them.
    """
    skills = [skill for skill in _english(skills) if skill.publisher not in HELD_OUT]
    in_head = Counter(word for skill in skills for word in set(re.findall("[a-z]+", skill.description.lower())))
    # The encoder's vector of a word that it does not know, such as "kubectl", is near to every other such word's.
    everyday = _everyday_words()
    counts = {
        word: count + 3 * in_head[word]
        for word, count in _shared(skills, _words, 3).items()
        if (count >= 6 or in_head[word] >= 2) and word in everyday and word not in function_words()
    }
    encoder, by_length, vectors = MultilingualEncoder(language_folder(OPTIONS)), defaultdict(dict), {}
    for word in counts:
        tokens = encoder.tokens(word)
        by_length[len(tokens)][word] = tokens
    for group in by_length.values():
        vectors |= zip(group, encoder.states(list(group.values())).mean(axis=1), strict=True)
    units = np.array([vectors[word] / np.linalg.norm(vectors[word]) for word in counts])
    return {
        "words": _packed(counts),
        "counts": np.array(list(counts.values()), np.uint16),
        "vectors": _coarse(units - units.mean(axis=0), 7),
    }
