import pytest

from skilldesk.stack.mentions import mentions
from skilldesk.stack.topics import topics


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Entity Framework Core queries in C#", ["EF Core", ".NET"]),
        ("React Native, not plain React", ["React Native", "React"]),
        ("go through the rust and react swiftly", []),
        ("Go-to-market for the C-suite", ["Product launches", "Leadership"]),
        ("Services in Go on example.net", ["Go"]),
        ("Djangoのセキュリティ", ["Django"]),
    ],
)
def test_text_names_topics(text, expected):
    assert [mention.topic.name for mention in mentions(text)] == expected


def test_a_teams_own_words_need_no_capitals():
    assert [mention.topic.name for mention in mentions("we go far and use go, react", terse=True)] == ["Go", "React"]


@pytest.mark.parametrize(
    ("text", "versions"),
    [
        ("React18 patterns", ("18",)),
        ("React 18/19", ("18", "19")),
        (".NET 8+", ("8+",)),
        (".NET 8 or later", ("8+",)),
        ("Vue 3", ("3",)),
        ("Python 2.7", ("2.7",)),
        ("Vue", ()),
    ],
)
def test_the_versions_after_a_name_are_read(text, versions):
    assert mentions(text)[0].versions == versions


def test_each_topic_is_found_by_its_name():
    assert [name for name in topics() if [m.topic.name for m in mentions(name, terse=True)] != [name]] == []
