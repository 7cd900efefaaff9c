import pytest

from skilldesk.git.refs import Refs

REFS = Refs({"HEAD": "1", "refs/heads/main": "1", "refs/heads/feature/new": "2", "refs/tags/v1": "3"}, "main")


@pytest.mark.parametrize(
    ("place", "parts"),
    [("feature/new/skills/a", ("feature/new", "skills/a")), ("v1", ("v1", "")), ("absent/a/b", ("absent", "a/b"))],
)
def test_a_place_is_split_after_the_longest_ref(place, parts):
    assert REFS.split(place) == parts


@pytest.mark.parametrize(("ref", "spelling"), [("refs/heads/main", ""), ("HEAD", ""), ("refs/tags/v1", "v1")])
def test_a_ref_has_one_spelling(ref, spelling):
    assert REFS.canonical(ref) == spelling
