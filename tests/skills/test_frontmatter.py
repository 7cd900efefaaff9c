"""Reading one SKILL.md."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skilldesk.errors import SkilldeskError, Unreadable
from skilldesk.skills import frontmatter
from skilldesk.skills.limits import Limits

CLEAN = b"---\nname: decks\ndescription: Make decks.\n---\nBody\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\n\n" + CLEAN,
        CLEAN.replace(b"---\n", b"---  \n"),
        CLEAN.replace(b"Make decks.", b">\n  Make\n  decks."),
        CLEAN.replace(b"Make decks.", b"|\n  Make decks."),
    ],
)
def test_a_file_as_editors_save_it_reads_like_the_clean_one(data):
    document = frontmatter.parse(data)
    assert (document.name, document.description, document.body) == ("decks", "Make decks.", "Body\n")


@pytest.mark.parametrize(
    ("key", "value"), [("name", "2048"), ("name", "no"), ("updated", "2026-01-05"), ("argument-hint", "[a] [b]")]
)
def test_scalars_stay_as_written(key, value):
    assert frontmatter.parse(f"---\n{key}: {value}\ndescription: d\n---\n".encode()).fields[key] == value


def test_an_unquoted_colon_is_read_as_written():
    data = CLEAN.replace(b"Make decks.", b"Use for: decks")
    assert frontmatter.parse(data).description == "Use for: decks"
    assert frontmatter.parse(data).needs_quoting


def test_a_repair_quotes_a_colon():
    data = CLEAN.replace(b"Make decks.", b"Use for: decks")
    _, front, body = frontmatter.edit(data, {}, repair=True).split(b"---\n")
    assert (yaml.safe_load(front), body) == ({"name": "decks", "description": "Use for: decks"}, b"Body\n")


def test_a_stray_byte_reads_as_the_replacement_character():
    assert frontmatter.parse(CLEAN.replace(b"Make", b"M\xe4ke")).description == "M\ufffdke decks."


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"# Title\n", "no front matter"),
        (b"---\nname: a\n", "no closing"),
        (b"---\nname: a\n---\n", "no description"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (b"---\na: &a [x, x]\nb: [*a, *a]\ndescription: d\n---\n", "alias"),
        (b"---\na: " + b"[" * 30 + b"]" * 30 + b"\ndescription: d\n---\n", "nests deeper"),
        (b"---\ndescription: " + b"x" * 70_000 + b"\n---\n", "limits.front_matter_bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(data, reason):
    with pytest.raises(Unreadable, match=reason):
        frontmatter.parse(data, Limits())


PIECES = st.sampled_from(
    [b"---\n", b"name: ", b"description: ", b"\n", b"\r\n", b"  ", b": ", b"- ", b"&a ", b"*a", b"!!x ", b"? "]
    + [bytes([byte]) for byte in b"[]{}>|'\"#\\\t\0\xff"]
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES | st.binary(max_size=6), max_size=20).map(b"".join), st.booleans())
def test_arbitrary_bytes_survive_an_edit_unless_they_are_refused(noise, is_fenced):
    data = b"---\ndescription: d\n" + noise + b"\n---\nBody\n" if is_fenced else noise
    try:
        before = frontmatter.parse(data, Limits())
        after = frontmatter.parse(frontmatter.edit(data, {"name": "new-name"}, repair=True))
    except SkilldeskError as error:
        assert str(error)
    else:
        assert (after.name, after.description, after.body) == ("new-name", before.description, before.body)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(str.strip))
def test_any_description_stays_text_in_the_front_matter(text):
    edited = frontmatter.parse(frontmatter.edit(CLEAN, {"description": text}))
    assert edited.fields == {"name": "decks", "description": text}


@pytest.mark.parametrize(
    ("front", "description"),
    [
        ("description:\n  Use for: decks", "Use for: decks"),
        ("description: Go.\n<example>\nContext: a\nuser: b\n</example>", "Go. <example> Context: a user: b </example>"),
    ],
)
def test_a_description_that_looks_like_more_fields_is_read_whole(front, description):
    data = f"---\n{front}\nmodel: m\n---\n".encode()
    for version in (data, frontmatter.edit(data, {}, repair=True)):
        assert frontmatter.parse(version).fields == {"description": description, "model": "m"}
