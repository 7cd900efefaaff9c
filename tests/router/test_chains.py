import pytest

from skilldesk.router.query.chains import asks_in


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("shrink the image, then post it", ["shrink the image", "post it"]),
        ("Shrink the image. Post it.", ["Shrink the image.", "Post it."]),
    ],
)
def test_separate_asks_are_told_apart(text, asks):
    assert asks_in(text) == asks


@pytest.mark.parametrize(
    "text", ["could not apply 3f2a1bc... add guards", "Shrink it. " + "It is large " * 8, "do a; do b; " * 3, ""]
)
def test_other_requests_stay_in_one_piece(text):
    assert asks_in(text) == [text]
