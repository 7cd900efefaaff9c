import pytest

from skilldesk.text.sentences import first_sentence, sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fill in forms. Is it a PDF?\n  use this!", ["Fill in forms.", "Is it a PDF?", "use this!"]),
        ("Upgrade Node.js to 22.1 on .NET hosts", ["Upgrade Node.js to 22.1 on .NET hosts"]),
        ("Read a file, e.g. A PDF, i.e. anything.", ["Read a file, e.g. A PDF, i.e. anything."]),
        ("資料を作る。 図も描く！完了。", ["資料を作る。", "図も描く！", "完了。"]),
        (" \n", []),
    ],
)
def test_text_is_split_where_a_sentence_ends(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(("text", "first"), [("One\nline. Two.", "One line."), ("a" * 300, "a" * 200), ("", "")])
def test_the_first_sentence_is_one_short_line(text, first):
    assert first_sentence(text) == first
