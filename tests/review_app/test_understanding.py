"""What the card and the file view work out from a skill's text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from skilldesk.review_app.widgets.colouring import coloured, outline, with_changed_words
from skilldesk.skills.capabilities import reach_of, token_cost
from skilldesk.skills.files import File

DEPLOY = """---
name: deploy
allowed-tools: Bash(helm:*)
---
# Deploy

Run `deployctl`, then `git push`, and read `config.yaml`. See https://Docs.Acme.io/x and https://example.com.

```bash
# Not a heading; rm is not run
export ACME_API_KEY="a | b"
STAGE=1 sudo kubectl apply \\
  prod | jq . > ~/.acme/state.json
cat <<END
wget is only text
END
```

```python
subprocess.run(["ffmpeg", PRIMARY_KEY])
```

```
some output
$ npm test
```
## Check
"""


def texts(sightings):
    return {seen.text: seen.line for seen in sightings}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_a_skill_touches_is_listed_with_its_first_line(line_end):
    script = File("go.sh", b"if true; then\n  scp .env $((n + 1))\nfi\n")
    reach = reach_of([script, File("SKILL.md", DEPLOY.replace("\n", line_end).encode())], "SKILL.md")
    commands = {"helm": 3, "deployctl": 7, "git": 7, "sudo": 12, "kubectl": 12, "jq": 13, "cat": 14, "ffmpeg": 20}
    assert texts(reach.commands) == commands | {"npm": 25, "scp": 2}
    assert texts(reach.hosts) == {"docs.acme.io": 7}
    assert texts(reach.files) == {"~/.acme/state.json": 13, ".env": 2}
    assert (texts(reach.secrets), reach.is_complete) == ({"ACME_API_KEY": 11}, True)


def test_a_list_that_is_cut_short_says_so():
    hosts = " ".join(f"https://h{n}.acme.io" for n in range(503))
    capabilities = reach_of([File("SKILL.md", hosts.encode())], "SKILL.md")
    assert (capabilities.is_complete, capabilities.left_out) == (False, {"Hosts": 3})


def test_tokens_are_counted_by_when_they_are_read():
    files = [File("SKILL.md", b"x" * 400), File("notes.md", b"y" * 80), File("logo.png", b"\0" * 900)]
    assert vars(token_cost(files, "SKILL.md", "ab", "cdef")) == {"every_prompt": 2, "when_used": 100, "other_files": 20}


def test_code_in_markdown_is_coloured_by_its_language_and_left_out_of_the_outline():
    lines = DEPLOY.split("\n")
    assert [(heading.line, heading.text) for heading in outline("SKILL.md", lines)] == [(5, "Deploy"), (27, "Check")]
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


def test_show_says_the_same(cli, queued):
    shown = cli.json("show", "slides")
    assert shown["touches"]["commands"] == [{"text": "slides", "file": "SKILL.md", "line": 9}]
    assert f"Tokens   About {shown['tokens']['every_prompt']} in every prompt" in cli("show", "slides").out
