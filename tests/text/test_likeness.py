import numpy as np
import pytest

from skilldesk.text.likeness import Description

# They share a quarter of their words.
FORMS = "fill PDF forms"
PAGES = "PDF pages"


def at_cosine(text, cosine):
    return Description(text, np.array([cosine, (1 - cosine**2) ** 0.5], np.float32))


def test_two_vectors_are_compared_by_meaning():
    assert at_cosine(FORMS, 1).likeness(at_cosine(PAGES, 0.7)) == pytest.approx(0.7)


def test_words_are_compared_if_either_has_no_vector():
    assert at_cosine(FORMS, 1).likeness(Description(PAGES)) == 0.25


@pytest.mark.parametrize(
    ("text", "cosine", "expected"), [(PAGES, 0, True), ("toot", 0.65, True), ("toot", 0.55, False)]
)
def test_either_words_or_meaning_make_two_confusable(text, cosine, expected):
    assert at_cosine(FORMS, 1).is_confusable_with(at_cosine(text, cosine)) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (at_cosine("toot", 0.85), True),
        (at_cosine(FORMS, 0.75), False),
        (Description("PDF forms"), True),
        (Description(PAGES), False),
    ],
)
def test_doing_the_same_job_takes_more_likeness(other, expected):
    assert at_cosine(FORMS, 1).does_the_job_of(other) == expected
