"""What real installers make of an export, judged by the files that they install."""

import pytest

from tests.clients import claude_code, skills_client
from tests.conftest import tool
from tests.programs import serving
from tests.support import Script, files_in, skill, write

pytestmark = pytest.mark.slow


@pytest.fixture
def out(cli, source, tmp_path):
    tool("node_modules/skills")
    files = {
        "skills/slides/scripts/run.sh": Script(),
        f"skills/slides/references/résumé-{'long' * 30}.md": "Notes",
        "broken/SKILL.md": "\ufeff---\r\nname: Broken Name\r\ndescription: Use for: decks\r\n---\r\nBody",
        "agents/helper.md": skill("helper"),
    }
    cli("crawl", write(source, files))
    cli.admit("mastodon", "--as", "toots")
    cli("admit", *(row["id"] for row in cli.candidates("waiting")), "--repair", "--yes")
    cli("export", "out")
    assert len(list((tmp_path / "out/skills").iterdir())) == 6
    return tmp_path / "out"


def install(folder, source):
    skills_client(folder, "add", source, "-y", "-a", "claude-code", "--copy", "--skill", "*")
    return files_in(folder / ".claude/skills")


def test_the_skills_client_installs_the_approved_bytes_from_the_folder_and_the_index(out, tmp_path):
    assert install(tmp_path / "first", out) == files_in(out / "skills")
    with serving() as server:
        assert install(tmp_path / "second", server.url) == files_in(out / "skills")


def test_claude_code_validates_and_installs_the_plugin(out, tmp_path):
    def plugin(*arguments):
        return claude_code(tmp_path / "laptop", "plugin", *arguments)

    plugin("validate", "--strict", out)
    plugin("validate", "--strict", out / "plugins/team-skills")
    plugin("marketplace", "add", out)
    plugin("install", "team-skills@team-skills")
    (installed,) = (tmp_path / "laptop/.claude/plugins/cache").glob("*/*/*/skills")
    assert files_in(installed) == files_in(out / "skills")
    details = plugin("details", "team-skills@team-skills")
    assert all(name in details for name in ["helper", *(path.name for path in installed.iterdir())])
