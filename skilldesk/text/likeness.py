"""How alike two skills are, from what they say of themselves; and how alike two requests are."""

from dataclasses import dataclass
from functools import cached_property

from skilldesk.text.embedder import Vectors
from skilldesk.text.words import overlap, stems

# Each is a cosine, or a share of the words that either has.
_CONFUSABLE_BY_MEANING = 0.6
_CONFUSABLE_BY_WORDS = 0.2
_SAME_JOB_BY_MEANING = 0.8
_SAME_JOB_BY_WORDS = 0.3
# Of verdicts' example requests, one in a hundred is this near to one that should not trigger the same skill.
_SAME_REQUEST_BY_MEANING = 0.7
_SAME_REQUEST_BY_WORDS = 0.5


@dataclass
class Description:
    text: str
    vector: Vectors | None = None

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(stems(self.text))

    def shared_words(self, other: "Description") -> float:
        return overlap(self._words, other._words)

    def likeness(self, other: "Description") -> float:
        """Compares by meaning if both have a vector, and otherwise by words. At most 1."""
        if self.vector is None or other.vector is None:
            return self.shared_words(other)
        return float(self.vector @ other.vector)

    def is_confusable_with(self, other: "Description") -> bool:
        """Says whether a router, or an agent that chooses by description, could take one for the other."""
        return self.shared_words(other) >= _CONFUSABLE_BY_WORDS or self.likeness(other) >= _CONFUSABLE_BY_MEANING

    def asks_the_same_as(self, other: "Description") -> bool:
        return self.shared_words(other) >= _SAME_REQUEST_BY_WORDS or self.likeness(other) >= _SAME_REQUEST_BY_MEANING

    def does_the_job_of(self, other: "Description") -> bool:
        is_by_words = self.vector is None or other.vector is None
        return self.likeness(other) >= (_SAME_JOB_BY_WORDS if is_by_words else _SAME_JOB_BY_MEANING)
