import pytest
from sqlmodel import delete

from skilldesk.fleet.kept_cut_offs import cut_off_again
from skilldesk.fleet.people import find_token
from skilldesk.protocol.tokens import token_hash
from skilldesk.store.desk import open_desk
from skilldesk.store.team_tables import PersonalToken, Removal, Teammate

ANA, BO, CY, DI = (f"{name}@example.com" for name in ("ana", "bo", "cy", "di"))


@pytest.fixture
def lose_the_database(admitted, home):
    def lose():
        for file in home.glob("skilldesk.db*"):
            file.unlink()

    return lose


def has_ended(token):
    return bool(find_token(open_desk().db, token_hash(token)).ended_at)


def roles(cli):
    return [row["role"] for row in cli.json("people")]


def test_a_restore_revives_no_leaver_and_no_lost_token(cli, lose_the_database, setting):
    setting(signin_reviewers=[DI])
    tokens = [cli.json("people", "add", address)["token"] for address in (ANA, BO, CY)]
    cli("backup", "copy.db")
    tokens.append(cli.json("people", "add", ANA)["token"])
    cli("people", "remove", ANA, "--yes")
    cli("people", "add", BO, "--replace", "--yes")
    cli("people", "remove", DI, "--yes")
    lose_the_database()
    assert cli("restore", "copy.db").err.count("Ended again") == 3
    assert list(map(has_ended, tokens)) == [True, True, False, True]
    assert roles(cli) == ["removed", "teammate", "teammate", "removed"]


def test_a_restore_repeats_only_what_the_backup_lacks(cli, lose_the_database):
    for address in (ANA, BO):
        cli("people", "add", address)
        cli("people", "remove", address, "--yes")
    cli("backup", "copy.db")
    cli("people", "add", BO)
    cli("people", "remove", BO, "--yes")
    lose_the_database()
    said = cli("restore", "copy.db").err
    assert BO in said and ANA not in said
    assert [bool(row["until"]) for row in cli.json("audit", "--person", BO)["removals"]] == [True, False]
    cli("people", "add", BO)
    assert roles(cli) == ["removed", "teammate"]


def test_using_an_empty_database_meanwhile_forgets_no_removal(cli, lose_the_database):
    token = cli.json("people", "add", ANA)["token"]
    cli("backup", "copy.db")
    cli("people", "remove", ANA, "--yes")
    lose_the_database()
    open_desk()
    cli("people", "add", BO)
    lose_the_database()
    cli("restore", "copy.db")
    assert has_ended(token) and roles(cli) == ["removed"]


def test_it_is_repeated_in_either_database(either_database, cli):
    open_desk()
    cli("people", "add", ANA)
    cli("people", "remove", ANA, "--yes")
    desk = open_desk()
    assert cut_off_again(desk) == []
    with desk.db.write() as session:
        for table in (Removal, PersonalToken, Teammate):
            session.exec(delete(table))
    assert cut_off_again(desk) == [ANA]
    assert roles(cli) == ["removed"]
