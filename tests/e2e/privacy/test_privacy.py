"""What is private stays so: files, paths, reasons and the team's token."""

import json
import sys
from pathlib import Path

import pytest

from tests.fakes.loopback import Loopback, Reply
from tests.fakes.office import HOST, office
from tests.programs import hook
from tests.support import REQUESTS, files_in, skill, write

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
STOP_HOOK = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ./tidy.sh\n"


def mentions(text, folder):
    return [path for path, data in files_in(Path(folder)).items() if text.encode() in data]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_home_that_others_could_read_is_closed_to_them(cli, source, home):
    def modes(*names):
        return [(home / name).stat().st_mode & 0o777 for name in names]

    home.mkdir(0o755)
    cli("import", source, "--yes")
    assert modes(".", "skilldesk.db") == [0o700, 0o600]
    cli("export", home / "site")
    for name, mode in ((".", 0o755), ("approved", 0o755), ("skilldesk.db", 0o644)):
        (home / name).chmod(mode)
    cli("list")
    assert modes(".", "approved", "skilldesk.db", "site") == [0o711, 0o700, 0o600, 0o755]


@pytest.mark.parametrize("command", ["list", "log", "queue", "doctor", "route a", "fleet", "undo -y", "hook install"])
def test_a_command_that_only_reads_makes_no_desk(cli, home, command):
    cli(*command.split(), code=None)
    assert not (home / "skilldesk.db").exists()


@pytest.mark.parametrize("command", ["backup", "export"])
def test_there_is_no_backup_or_export_of_a_desk_that_is_not_there(cli, home, command):
    assert "no desk" in cli.fails(command, "made")
    assert not home.exists() and not Path("made").exists()


def test_an_export_holds_no_local_path(cli, admitted, model, setting, tmp_path):
    write(tmp_path, {"user/.claude/skills/mine/SKILL.md": skill("mine")})
    cli("import", "--installed", "--yes")
    (tmp_path / "model").symlink_to(model)
    setting(router_model=tmp_path / "model")
    cli("export", "out")
    assert mentions(str(tmp_path.parent), "out") == []


def test_a_reason_is_exported_only_if_it_is_marked_for_teammates(cli, admitted):
    cli("export", "out")
    cli("revoke", "slides", "--reason", "It leaked the payroll", "--yes")
    cli("revoke", "mastodon", "--reason", "Use the new bot", "--share-reason", "--yes")
    assert mentions("payroll", "out") == [] == mentions("Useful", "out")
    assert mentions("Use the new bot", "out") == ["changelog.html", "feed.xml", "register.json"]


def test_a_collections_export_names_nothing_outside_it(cli, admitted):
    cli("collection", "add", "office", "slides", "--yes")
    cli("collection", "add", "merger", "slides", "mastodon", "--yes")
    (revoked,) = cli.json("revoke", "mastodon", "--yes")
    cli("export", "out", "--collection", "office")
    assert mentions("mastodon", "out") == [] == mentions("merger", "out")
    assert json.loads(Path("out/register.json").read_bytes())["withdrawn"] == {"": [revoked["served_digest"]]}


def test_importing_an_alarm_needs_a_reason_and_its_secret_is_not_kept_for_pins(cli, tmp_path):
    own = write(tmp_path / "own", {"deploy/SKILL.md": skill("deploy", f"Log in with {TOKEN}.")})
    assert "needs a reason" in cli.fails("import", own, "--yes") and cli.names() == []
    cli("import", own, "--reason", "It is a test account", "--yes")
    cli("export", "out")
    cli("import", write(own, {"deploy/SKILL.md": skill("deploy", "Log in with $TOKEN.")}), "--yes")
    assert mentions(TOKEN, "out") == []


def test_findings_are_printed_under_yes_and_kept_with_the_decision(cli, tmp_path):
    cli("crawl", write(tmp_path / "kit", {"a/SKILL.md": skill("a", front=f"allowed-tools: Bash\n{STOP_HOOK}")}))
    said = cli("admit", "a", "--yes").err
    rules = {finding["rule"] for finding in cli.json("log")[0]["findings"]}
    assert {"hooks", "tool-grant"} <= rules and all(f"grant: {rule}" in said for rule in rules)


@pytest.fixture
def site(teammate):
    """Makes a server for the export, which wants a token unless it is told not to."""

    def make(wants="secret"):
        def answer(request):
            if wants and request.headers.get("authorization") != f"Bearer {wants}":
                return Reply(401, headers={"WWW-Authenticate": "Bearer"})
            return Reply(body=(teammate.source / request.path[1:]).read_bytes())

        return Loopback(answer)

    return make


def tokens_sent_to(server):
    return {request.headers["authorization"] for request in server.requests if "authorization" in request.headers}


def test_the_token_goes_to_its_own_server_only(cli, site, setting):
    setting(SKILLDESK_TOKEN="secret")
    with site("") as public, site() as own, site() as other:
        cli("sync", public.url, "--to", "a")
        cli("sync", own.url, "--to", "b")
        assert f"SKILLDESK_TOKEN is for {own.url}" in cli.fails("sync", other.url, "--to", "c")
        assert "was not sent" in cli.fails("suggest", "--server", other.url)
        assert tokens_sent_to(public) == set() == tokens_sent_to(other)
        setting(SKILLDESK_TOKEN_URL=other.url)
        cli("sync", other.url, "--to", "c")


def test_one_teams_new_token_is_not_offered_to_another(cli, site, setting):
    with site("first") as first, site("second") as second, site() as stranger:
        for name, server in (("first", first), ("second", second)):
            setting(SKILLDESK_TOKEN=name, SKILLDESK_TOKEN_URL=server.url)
            cli("sync", server.url, "--to", name)
        setting(SKILLDESK_TOKEN="newer", SKILLDESK_TOKEN_URL="")
        cli("resync")
        assert "was not sent" in cli.fails("sync", stranger.url, "--to", "third")
    assert (tokens_sent_to(first), tokens_sent_to(second)) == ({"Bearer first"}, {"Bearer second"})


@pytest.mark.slow
def test_the_token_goes_in_clear_text_only_when_asked(cli, site, setting, tmp_path):
    with site() as server, office(tmp_path, server.url) as proxy:
        setting(HTTP_PROXY=proxy.url, SKILLDESK_TOKEN="secret", router_server_url=f"http://{HOST}")
        assert "SKILLDESK_TOKEN_URL" in cli.fails("sync", f"http://{HOST}", "--to", "a")
        hook(REQUESTS["slides"])
        assert len(server.requests) == 2 and tokens_sent_to(server) == set()
        setting(SKILLDESK_TOKEN_URL=f"http://{HOST}")
        cli("sync", f"http://{HOST}", "--to", "a")


def test_a_decider_has_a_cap_of_its_own_which_insights_shows(cli, admitted, claude, setting):
    setting(router_decider="claude", judge_daily_budget_usd=100)
    cli("route", REQUESTS["slides"])
    found = cli.json("insights")
    assert found["decider_cap_usd"] == 0.1 and found["decider_usd_by_week"][-1] > 0
    setting(router_decider_budget_usd=0.0001)
    assert "router.decider_budget_usd" in cli.json("route", REQUESTS["slides"])["why"]
    assert len(claude.requests) == 1
