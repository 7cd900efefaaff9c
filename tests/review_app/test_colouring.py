from hypothesis import given, settings
from hypothesis import strategies as some

from skilldesk.review_app.widgets.colouring import coloured, outline, with_changed_words
from tests.skills.test_capabilities import DEPLOY


def test_the_outline_leaves_out_comments():
    lines = DEPLOY.replace("name: deploy", "# In front matter").split("\n")
    assert [(heading.line, heading.text) for heading in outline("SKILL.md", lines)] == [(5, "Deploy"), (27, "Check")]


def test_code_is_coloured_by_its_language():
    lines = DEPLOY.split("\n")
    assert coloured("SKILL.md", lines, range(9, 10)) == [[("comment", lines[9])]]
    assert coloured("a.py", ['"""', "if x", '"""'], range(1, 2)) == [[("string", "if x")]]


PARTS = ["```", "```py", "```sh", "---", "# ", "`", '"""', "'", "\t", " ", "\\", "a", "**", "<!--", "\n", "\n-", "\n+"]


@settings(max_examples=60, deadline=None)
@given(some.lists(some.sampled_from(PARTS), max_size=30), some.sampled_from(["SKILL.md", "a.py", "a.yml", "a"]))
def test_colouring_hides_nothing(parts, path):
    lines = "".join(parts).split("\n")
    for rows in (coloured(path, lines, range(len(lines))), with_changed_words(lines)):
        assert ["".join(text for _, text in row) for row in rows] == lines


def test_a_diff_marks_the_words_that_changed():
    rows = with_changed_words([" same", "-wait for 30 seconds", "+wait for 90 seconds", "+another line"])
    assert [[text for tone, text in row if tone] for row in rows] == [[], ["30"], ["90"], []]
