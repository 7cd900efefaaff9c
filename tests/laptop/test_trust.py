"""A laptop takes a register only from the key that it trusts."""

import json
import shutil

import pytest

from skilldesk.errors import NotArriving, SkilldeskError
from skilldesk.laptop.state.verify import Difference, verify
from skilldesk.protocol.signature import new_secret
from tests.laptop.publisher import Publisher, sync_to
from tests.support import files_in


@pytest.fixture
def team(tmp_path):
    team = Publisher(tmp_path / "out")
    sync_to("laptop", team.source)
    return team


def without(*keys):
    return lambda text: json.dumps({key: value for key, value in json.loads(text).items() if key not in keys})


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (lambda text: text.replace("PDF", "Edited"), "changed after it was signed"),
        (without("signature"), "not signed"),
        (without("signature", "key", "history", "withdrawn"), "not signed"),
    ],
)
def test_a_rewritten_or_unsigned_register_changes_nothing(team, tmp_path, rewrite, cause):
    team.revoke("slides")
    before = files_in(tmp_path / "laptop")
    register = team.folder / "register.json"
    register.write_text(rewrite(register.read_text()))
    for folder, reset in (("laptop", False), ("laptop", True), ("another", False)):
        with pytest.raises(NotArriving, match=f"{cause}.*--trust KEY"):
            sync_to(folder, team.source, reset=reset)
    assert files_in(tmp_path / "laptop") == before
    assert Difference("register.json", "changed") in verify(team.folder)


def test_an_unsigned_register_is_refused_on_a_first_sync_too(tmp_path):
    register = Publisher(tmp_path / "out").folder / "register.json"
    register.write_text(without("signature", "key")(register.read_text()))
    with pytest.raises(NotArriving, match="not signed"):
        sync_to("laptop", register.parent)


def test_a_new_key_is_taken_only_when_given(team, tmp_path):
    old = team.key
    team.secret = new_secret()
    team.revoke("slides")
    elsewhere = shutil.copytree(team.folder, tmp_path / "elsewhere")
    attempts = [(team.source, {}), (team.source, {"reset": True}), (elsewhere, {"reset": True})]
    for source, options in [*attempts, (team.source, {"trust": old})]:
        with pytest.raises(NotArriving, match=f"signed by {team.key}, not by {old}"):
            sync_to("laptop", source, **options)
    assert sync_to("laptop", team.source, trust=team.key).removed == ["slides"]
    assert sync_to("laptop").exit_code == 0


def test_a_mistyped_key_is_refused(team):
    with pytest.raises(SkilldeskError, match="not a key"):
        sync_to("laptop", trust=team.key[:-1])


def test_a_key_that_was_given_is_needed_from_the_first_sync(tmp_path):
    with pytest.raises(NotArriving, match="signed by"):
        sync_to("new", Publisher(tmp_path / "out").source, trust="0" * 64)
    assert not (tmp_path / "new").exists()


def test_reset_switches_to_another_teams_register(team, tmp_path):
    theirs = Publisher(tmp_path / "theirs")
    with pytest.raises(NotArriving):
        sync_to("laptop", theirs.source)
    assert sync_to("laptop", theirs.source, reset=True).unchanged == 5
