import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skilldesk.text.markdown import split_message, structure_of


def code_in(text):
    blocks = structure_of(text).code_blocks
    lines = text.splitlines(keepends=True)
    return [(block.language, "".join(lines[number] for number in block.code_lines)) for block in blocks]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n```SH title\nls\n```\nb", [("sh", "ls\n")]),
        ("a\r\n~~~\r\nls\r\n~~~\r\nb", [("", "ls\r\n")]),
        ("1. Run:\n       ```sh\n       ls\n       ```", [("sh", "       ls\n")]),
        ("````md\n```\nls\n```\n````", [("md", "```\nls\n```\n")]),
        ("```\nnever closed", [("", "never closed")]),
        ("Type ``` to open one.\n```a``` is inline.", []),
    ],
)
def test_a_code_block_is_what_stands_between_its_fences(text, expected):
    assert code_in(text) == expected


def test_a_comment_in_code_is_no_heading():
    headings = structure_of("# One\n```\n# no\n```\n## Two ##\n#no").headings
    assert [(found.line, found.offset, found.depth, found.text) for found in headings] == [
        (0, 0, 1, "One"),
        (4, 19, 2, "Two"),
    ]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["```", "~~~", "\n", "\r", " ", "\t", "a", "# ", "\0"]), max_size=12).map("".join))
def test_a_block_lies_within_the_text(text):
    for block in structure_of(text).code_blocks:
        assert block.lines.start < block.code_lines.stop <= block.lines.stop <= text.count("\n") + 1


def test_nested_quotations_are_read_in_linear_time():
    # With the parser's rule for quotations, this takes many minutes.
    assert code_in("> ```\nb\n" * 10_000) == []


def test_a_message_may_open_a_fence_within_a_line():
    assert split_message("why: ```py\nKeyError``` and ```this") == ("why: \n and \n", ["py\nKeyError", "this"])


def test_only_the_first_20000_lines_are_parsed():
    assert len(structure_of("x\n" * 19_999 + "# Last\n# Past it\n").headings) == 1
