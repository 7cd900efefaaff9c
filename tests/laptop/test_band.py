"""What the band is told."""

import json

from skilldesk.home import Home, default_home
from skilldesk.laptop.band.view import Band, overruled
from skilldesk.laptop.hook import loopback
from skilldesk.laptop.hook.caller import Caller, EntrySource
from skilldesk.laptop.state.record_file import changing
from skilldesk.settings.load import load_settings
from tests.fakes.loopback import Loopback, Reply
from tests.support import REQUESTS, skill, write

CALLER = Caller(agent="claude-code", scope=EntrySource.TEAM_OR_INSTALLED)
BOTH = "post a slide deck"


def new_band():
    return Band(default_home(), load_settings().router, load_settings().typeahead)


def names(view):
    return sorted(row.name for row in view.rows)


def test_a_decision_marks_its_row_in_either_language(admitted, setting):
    setting(typeahead_language="es", typeahead_rows=1)
    band = new_band()
    draft = REQUESTS["slides"]
    typed = band.view(CALLER, draft, False)
    decided = band.view(CALLER, draft, True, band.decide(CALLER, draft).result)
    assert [(row.mark, row.name, row.description) for row in typed.rows] == [(" ", "slides", "")]
    assert (typed.footer, typed.tally) == ("coincidencia de palabras", "5 skills")
    assert decided.rows[0].mark == "▶" and "presentation" in decided.rows[0].description
    assert decided.footer.startswith("decidido por") and decided.why


def test_it_follows_a_sync_or_a_revocation_at_once(cli, admitted):
    cli("collection", "add", "office", "slides", "--yes")
    band = new_band()
    assert names(band.view(CALLER, BOTH, False)) == ["mastodon", "slides"]
    cli("export", "out")
    cli("sync", "out", "--agent", "claude-code", "--collection", "office")
    assert names(view := band.view(CALLER, BOTH, False)) == ["slides"] and view.tally == "1 skill"
    assert band.decide(CALLER, REQUESTS["mastodon"]).entries == []
    shown = band.decide(CALLER, REQUESTS["slides"]).result
    cli("revoke", "slides", "--yes")
    assert names(band.view(CALLER, BOTH, False, shown)) == [] == band.responder(CALLER).confirm(shown).entries


def test_with_no_register_it_offers_what_claude_code_has(tmp_path):
    files = {".claude/skills/deck/SKILL.md": skill("slides"), ".claude/agents/a.md": skill("mastodon")}
    write(tmp_path / "user", files | {".cursor/skills/other/SKILL.md": skill("other", description="Post a deck.")})
    view = new_band().view(CALLER, BOTH, False)
    assert (names(view), view.tally) == (["deck", "mastodon"], "1 skill · 1 subagent")


def test_it_says_when_revocations_have_long_failed_to_arrive(cli, teammate):
    cli("sync", teammate.source, "--agent", "claude-code")
    assert "not arriving" not in new_band().view(CALLER, BOTH, False).tally
    with changing(default_home()) as record:
        record.sources[str(teammate.source)].last_good_sync = 1
    assert "not arriving" in new_band().view(CALLER, BOTH, False).tally


def test_the_small_model_chooses_only_from_its_choices(admitted):
    band = new_band()
    draft = REQUESTS["slides"] + " and post it"
    local = band.decide(CALLER, draft).result
    *options, none = band.multiple_choice(CALLER, draft, local).labels
    assert "mastodon" in options and overruled(local, "mastodon").picks == ["mastodon"]
    assert overruled(local, none).outcome == "none" and overruled(local, "rm -rf") == local


def test_no_prompt_goes_to_something_else_that_has_the_routers_port(home):
    with Loopback(lambda request: Reply(200, {"proof": "a guess"})) as other:
        write(
            home, {"router.json": json.dumps({"port": int(other.url.rpartition(":")[2]), "token": "t", "proof": "p"})}
        )
        assert loopback.ask_local_router(Home(home), "/hook", {"prompt": "private"}) is None
    assert [request.body for request in other.requests] == [b"{}"]
