"""What the band is told, and the local router that tells it."""

import json

import httpx
import pytest

from skilldesk.home import Home, default_home
from skilldesk.laptop.band.view import Bands, overruled
from skilldesk.laptop.hook import loopback
from skilldesk.laptop.hook.launching import stop_router
from skilldesk.laptop.hook.request import Scope, Workplace
from skilldesk.laptop.state.record_file import changing
from skilldesk.settings.load import load_settings
from tests.fakes.loopback import Loopback, Reply
from tests.programs import hook, serving
from tests.support import REQUESTS, eventually, is_listening, skill, write

PLACE = Workplace(agent="claude-code", scope=Scope.TEAM_OR_INSTALLED)
BOTH = "post a slide deck"


def bands():
    return Bands(default_home(), load_settings().router, load_settings().typeahead)


def names(view):
    return sorted(row.name for row in view.rows)


def test_a_decision_marks_its_row_in_either_language(admitted, setting):
    setting(typeahead_language="es", typeahead_rows=1)
    band, draft = bands(), REQUESTS["slides"]
    typed, decided = band.view(PLACE, draft, False), band.view(PLACE, draft, True, band.decide(PLACE, draft).result)
    assert [(row.mark, row.name, row.description) for row in typed.rows] == [(" ", "slides", "")]
    assert (typed.footer, typed.tally) == ("coincidencia de palabras", "5 skills")
    assert decided.rows[0].mark == "▶" and "presentation" in decided.rows[0].description
    assert decided.footer.startswith("decidido por") and decided.why


def test_it_follows_the_folders_collections_and_a_revocation_at_once(cli, admitted):
    cli("collection", "add", "office", "slides", "--yes")
    band = bands()
    assert names(band.view(PLACE, BOTH, False)) == ["mastodon", "slides"]
    cli("export", "out")
    cli("sync", "out", "--agent", "claude-code", "--collection", "office")
    assert names(view := band.view(PLACE, BOTH, False)) == ["slides"] and view.tally == "1 skill"
    assert band.decide(PLACE, REQUESTS["mastodon"]).entries == []
    shown = band.decide(PLACE, REQUESTS["slides"]).result
    cli("revoke", "slides", "--yes")
    assert names(band.view(PLACE, BOTH, False, shown)) == [] == band.offer(PLACE).located(shown).entries


def test_with_no_register_it_offers_what_claude_code_has(tmp_path):
    files = {".claude/skills/deck/SKILL.md": skill("slides"), ".claude/agents/a.md": skill("mastodon")}
    write(tmp_path / "user", files | {".cursor/skills/other/SKILL.md": skill("other", description="Post a deck.")})
    view = bands().view(PLACE, BOTH, False)
    assert (names(view), view.tally) == (["deck", "mastodon"], "1 skill · 1 subagent")


def test_it_says_when_revocations_have_long_failed_to_arrive(cli, teammate):
    cli("sync", teammate.source, "--agent", "claude-code")
    assert "not arriving" not in bands().view(PLACE, BOTH, False).tally
    with changing(default_home()) as record:
        record.sources[str(teammate.source)].last_good_sync = 1
    assert "not arriving" in bands().view(PLACE, BOTH, False).tally


def test_the_small_model_chooses_only_from_its_ballot(admitted):
    band, draft = bands(), REQUESTS["slides"] + " and post it"
    local = band.decide(PLACE, draft).result
    *options, none = band.ballot(PLACE, draft, local).labels
    assert "mastodon" in options and overruled(local, "mastodon").picks == ["mastodon"]
    assert overruled(local, none).outcome == "none" and overruled(local, "rm -rf") == local


def test_no_prompt_goes_to_something_else_that_has_the_routers_port(home):
    with Loopback(lambda request: Reply(200, {"proof": "a guess"})) as other:
        write(
            home, {"router.json": json.dumps({"port": int(other.url.rpartition(":")[2]), "token": "t", "proof": "p"})}
        )
        assert loopback.ask_local_router(Home(home), "/pick", {"prompt": "private"}) is None
    assert [request.body for request in other.requests] == [b"{}"]


@pytest.mark.slow
def test_the_local_router_is_found_guarded_used_by_the_hook_and_leaves(cli, admitted, home, setting):
    write(home, {"skilldesk.toml": "[typeahead]\nrows = 0"})
    assert "typeahead.rows" in cli.fails("local-router")
    write(home, {"skilldesk.toml": ""})
    try:
        router = cli.json("local-router")
        assert cli.json("local-router") == router and (home / "router.json").stat().st_mode & 0o077 == 0
        url, headers = f"http://127.0.0.1:{router['port']}/typeahead", {"Authorization": f"Bearer {router['token']}"}
        assert httpx.post(url, json={"prompt": BOTH, "place": {}}).status_code == 401
        assert [httpx.post(url, content=body, headers=headers).status_code for body in (b"[", b"[]", b"{}")] == [
            400
        ] * 3
        # By itself, this hook would now have nothing to say.
        setting(router_never=["slides"])
        assert '"slides"' in hook(REQUESTS["slides"]) and len((home / "picks.jsonl").read_text().splitlines()) == 1
        write(home, {"skilldesk.toml": "[typeahead]\nrows = 1"})
        eventually(lambda: not is_listening(router["port"]))
    finally:
        stop_router(Home(home))


@pytest.mark.slow
def test_a_team_server_is_asked_within_the_laptops_collections(cli, teammate, home, setting):
    cli("sync", teammate.source, "--agent", "claude-code", "--collection", "office")
    with serving({"SKILLDESK_HOME": str(home)}) as server:
        setting(router_server_url=server.url)
        assert 'Skill tool, as "slides"' in hook(REQUESTS["slides"]) and hook(REQUESTS["mastodon"]) == ""
        assert (
            len((home / "picks.jsonl").read_text().splitlines()) == 2 and not (teammate.home / "picks.jsonl").exists()
        )
        rows = httpx.post(f"{server.url}/typeahead", json={"draft": BOTH, "collections": ["Office"]}).json()["rows"]
        assert [row["name"] for row in rows] == ["slides"]
        event = {"prompt": REQUESTS["mastodon"]}
        assert httpx.post(f"{server.url}/hook?collection=office", json=event).json() == {}
        assert httpx.post(f"{server.url}/hook?collection=ofice", json=event).status_code == 422
