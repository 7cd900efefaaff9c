import pytest

from skilldesk.skills.files import File, digest_of, path_problem


def test_the_digest_covers_all_but_the_order_of_files():
    first, second = File("SKILL.md", b"a"), File("run.sh", b"b")
    others = [File("go.sh", b"b"), File("run.sh", b"c"), File("run.sh", b"b", True)]
    assert digest_of([first, second]) == digest_of([second, first])
    assert len({digest_of([first, file]) for file in [second, *others]}) == 4


@pytest.mark.parametrize(
    "paths", [["../x"], ["/x"], ["a\\b"], ["C:x"], [".GIT/config"], ["a\nb"], ["A.md", "a.md"], ["a", "A/b"]]
)
def test_paths_that_escape_or_collide_are_refused(paths):
    assert path_problem(paths)
    assert path_problem(["SKILL.md", "a/b.md", "a/.gitignore"]) is None
