from skilldesk.skills.diff import difference
from skilldesk.skills.files import File


def test_a_change_keeps_its_line_numbers():
    before = "".join(f"{number}\n" for number in range(1, 100)).encode()
    lines = difference([File("a", before)], [File("a", before.replace(b"50", b"x"))]).split("\n")
    assert lines == ["=== a (changed)", "@@ -48,5 +48,5 @@", " 48", " 49", "-50", "+x", " 51", " 52"]


def test_only_a_file_that_stays_has_its_mode_compared():
    lines = difference([File("old", b"", executable=True)], [File("new", b"", executable=True)]).split("\n")
    assert lines == ["=== new (added)", "+ now executable", "=== old (removed)"]


def test_a_binary_file_is_described_by_its_size():
    assert difference([], [File("a", bytes(9))]).endswith("binary: 0 bytes before, 9 after")
