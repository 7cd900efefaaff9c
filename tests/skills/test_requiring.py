"""How the needs that the register tracks are read from a skill."""

import pytest

from skilldesk.skills.needs.relinking import target_of
from tests.curator import PLUGIN
from tests.skills.test_carrying import taken
from tests.support import skill


def needs_of(folder, body, front="", files=None):
    return taken(folder, PLUGIN | (files or {}) | {"p/skills/a/SKILL.md": skill("a", body, front=front)}).needs


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Run a `/test` session, using the `/style-guide` skill.", {"test": True, "style-guide": True}),
        ("**REQUIRED SUB-SKILL:** Use p:style-guide", {"style-guide": True}),
        ("First read [the guide](../style-guide/SKILL.md).", {"style-guide": True}),
        ('Task(subagent_type="code-critic")', {"code-critic": True}),
        ("Load these skills:\n\n- `test` skill\n- **style-guide**", {"test": True, "style-guide": True}),
        ("Invoke the `no-such` skill.", {"no-such": True}),
        ("For tone, see style-guide.", {"style-guide": False}),
        (
            "Do **not** invoke `style-guide` here. Never route to `code-critic`.",
            {"style-guide": False, "code-critic": False},
        ),
        ("This runs unattended under `style-guide`.", {"style-guide": False}),
        ("Use the **style-guide** skill for guidance.", {"style-guide": False}),
        ("Use `/test` instead.", {"test": False}),
        ("## Related skills\n\n- **style-guide**: use it for tone", {"style-guide": False}),
        ("Run the test, then `npm test` in src/test and my-style-guide. Use the `a` skill.", {}),
    ],
)
def test_what_is_required_is_told_from_what_is_only_named(tmp_path, body, expected):
    needs = needs_of(tmp_path, body)
    assert {need.name: need.required for need in needs} == expected
    assert all(need.path.startswith("p/") or need.name == "no-such" for need in needs)


def test_a_need_has_the_line_that_requires_it(tmp_path):
    (need,) = needs_of(tmp_path, "See style-guide.\n\nAlways load `style-guide` first.")
    assert (need.file, need.line, need.evidence) == ("SKILL.md", 7, "Always load `style-guide` first.")


def test_what_cannot_be_supplied_is_named(tmp_path):
    files = {"p/hooks/hooks.json": '{"hooks": {"Stop": []}}', "p/.mcp.json": '{"db": {}}', "p/commands/ship.md": ""}
    front = "metadata:\n  requires:\n    bins: [jq]\n"
    needs = needs_of(tmp_path, "Call mcp__figma__get, then /p:ship.", "agent: code-critic\n" + front, files)
    assert {need.label for need in needs} == {
        "subagent code-critic",
        "hook Stop",
        "MCP server db",
        "MCP server figma",
        "command /ship",
        "program jq",
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [("./carried/x.md", ("a", "carried/x.md")), ("../b/SKILL.md", ("b", "SKILL.md")), ("../../agents/c.md", ("c", ""))],
)
def test_a_reader_without_folders_can_follow_a_path(path, expected):
    assert target_of("a", path) == expected
