import pytest

from skilldesk.text.versions import release_in, version_fits


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("^19.0.0", (19, 0, 0)),
        (">=3.11,<4", (3, 11)),
        ("net8.0-windows", (8, 0)),
        ("2.1.119 (Claude Code)", (2, 1, 119)),
        ("１８", (18,)),
        ("latest", ()),
        pytest.param("9" * 5000, (9999,), id="endless"),
    ],
)
def test_the_first_version_is_read(text, release):
    assert release_in(text) == release


@pytest.mark.parametrize(
    ("named", "used"),
    [(["18", "19"], "19"), (["8+"], "9"), (["3.9+"], "3.12"), (["3"], "3.12"), (["3.12"], "3"), (["2"], ""), ([], "9")],
)
def test_a_version_fits(named, used):
    assert version_fits(named, used)


@pytest.mark.parametrize(("named", "used"), [(["18"], "19"), (["10+"], "9"), (["2.7"], "3.12"), (["3.1"], "3.12")])
def test_another_version_does_not_fit(named, used):
    assert not version_fits(named, used)


def test_a_long_run_of_combining_marks_is_read_to_its_end():
    # Ordering them all at once takes hours.
    assert release_in("\u0315" * 500_000 + "\u0316" * 500_000 + " 19") == (19,)
