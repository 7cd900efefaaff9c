from datetime import date

import pytest

from skilldesk.stack.releases import end_of_life


@pytest.mark.parametrize(
    ("technology", "version", "end"),
    [
        ("Python", "3.8", date(2024, 10, 7)),
        ("Python", "3.1", date(2012, 4, 9)),
        ("Node.js", "18.17", date(2025, 4, 30)),
        ("Vue", "2", date(2023, 12, 31)),
        ("Python", "3", None),
        ("Node.js", "99", None),
        ("React", "16", None),
        ("Fortran", "77", None),
    ],
)
def test_ends_of_life(technology, version, end):
    assert end_of_life(technology, version) == end
