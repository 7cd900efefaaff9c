"""What real installers make of an export, judged by the files that they install."""

from io import BytesIO
from zipfile import ZipFile

import httpx
import pytest

from skilldesk.skills.files import sha256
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


def test_the_marketplace_for_http_is_valid_and_its_archives_are_the_plugins(cli, out, tmp_path, setting):
    """Claude Code takes no archive from loopback, so it can only validate them here."""
    address = "https://skills.example.com"
    with serving({"SKILLDESK_SERVER_URL": address}) as server:
        manifest = httpx.get(f"{server.url}/marketplace.json")
        folder = write(tmp_path / "web", {".claude-plugin/marketplace.json": manifest.content})
        claude_code(tmp_path / "laptop", "plugin", "validate", "--strict", folder)
        for row in manifest.json()["plugins"]:
            data = httpx.get(row["source"]["url"].replace(address, server.url)).content
            assert sha256(data) == row["source"]["sha256"]
            ZipFile(BytesIO(data)).extractall(tmp_path / row["name"])
            assert files_in(tmp_path / row["name"]) == files_in(out / "plugins" / row["name"])
    claude_code(tmp_path / "laptop", "plugin", "validate", "--strict", tmp_path / "skilldesk-guard")
    setting(export_url=address)
    cli("export", out)
    assert (out / "marketplace.json").read_bytes() == manifest.content
    cli("revoke", "slides", "--yes")
    assert not any("slides" in name for name in ZipFile(out / "plugins/team-skills.zip").namelist())
