"""Splitting text into sentences."""

import re

# Chinese and Japanese put no space after a sentence. "।" is the full stop of Hindi.
_SENTENCE_END = re.compile(r"(?<=[.!?।])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
_MOST_FIRST_CHARACTERS = 200


def sentences(text: str) -> list[str]:
    """Returns each sentence with its closing mark, and with every run of white space as one space."""
    return [sentence.strip() for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def first_sentence(text: str) -> str:
    """Returns the first sentence, cut short if it is long, or '' for a blank text."""
    return next(iter(sentences(text)), "")[:_MOST_FIRST_CHARACTERS]
