from skilldesk.fleet.people import find_token
from skilldesk.protocol.tokens import token_hash
from skilldesk.store.desk import open_desk


def test_a_restore_revives_no_leaver_and_no_lost_token(cli, admitted, home, setting):
    setting(signin_reviewers=["di@example.com"])
    tokens = [cli.json("people", "add", f"{name}@example.com")["token"] for name in ("ana", "bo", "cy")]
    cli("backup", "copy.db")
    cli("people", "remove", "ana@example.com", "--yes")
    cli("people", "add", "bo@example.com", "--replace", "--yes")
    cli("people", "remove", "di@example.com", "--yes")
    for file in home.glob("skilldesk.db*"):
        file.unlink()
    assert cli("restore", "copy.db").err.count("Ended the access of") == 3
    assert [bool(find_token(open_desk().db, token_hash(token)).ended_at) for token in tokens] == [True, True, False]
    assert [row["role"] for row in cli.json("people")] == ["removed", "teammate", "teammate", "removed"]


def test_a_restore_repeats_nothing_that_the_backup_has(cli, admitted, home):
    cli("people", "add", "ana@example.com")
    cli("people", "remove", "ana@example.com", "--yes")
    cli("backup", "copy.db")
    for file in home.glob("skilldesk.db*"):
        file.unlink()
    assert "Ended the access" not in cli("restore", "copy.db").err
