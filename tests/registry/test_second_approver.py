"""With approval.second, no way into the register serves new bytes on one person's word."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest
from sqlmodel import update

from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.fleet.people import issue_token, remove_person
from skilldesk.health.doctor import examine
from skilldesk.progress import quietly
from skilldesk.registry import decide
from skilldesk.registry.approvals import lapsed_proposals, waiting_proposals
from skilldesk.registry.decide.journal import LONGEST_REASON
from skilldesk.registry.people import Person
from skilldesk.registry.plan import Edits
from skilldesk.skills.findings import Finding, Severity
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Candidate, Decision
from tests.curator import ALARMING, CHAIN, CHAINED, PERSON, Curator
from tests.e2e.app.headless import HeadlessPage
from tests.support import Script, skill, skills, write

ANA, BO, CY = (Person(f"{name}@example.com", signed_in=True, verified=True) for name in ("ana", "bo", "cy"))


def require(curator, rule):
    curator.desk.settings.approval.second = rule
    curator.desk.settings.signin.reviewers = [person.name for person in (ANA, BO, CY)]
    curator.desk.settings.signin.metadata_url = "http://127.0.0.1:9"
    return curator


@pytest.fixture
def team(stocked):
    return require(stocked, "always")


def waiting(team):
    with team.db.read() as session:
        return waiting_proposals(session)


def lapsed(team):
    with team.db.read() as session:
        return [(one.names, one.why) for one in lapsed_proposals(session, waiting_proposals(session))]


def approve(team, person=BO):
    (proposal,) = waiting(team)
    return decide.approve(team.desk, person, proposal.sequences)


def served(team):
    return {entry.name: (entry.digest, entry.collections) for entry in team.entries()}


def failures(team):
    return [check for check in examine(team.desk, quietly) if check.status == "failed"]


def test_nothing_is_served_until_another_signed_in_reviewer_approves(team):
    (proposal,) = decide.admit(team.desk, ANA, team.seen("slides"), "Useful")
    assert (team.names(), team.states("slides")) == ([], ["waiting"])
    viewer = Person("di@elsewhere.example", signed_in=True, verified=True)
    for person in (ANA, Person("ANA@example.com", True, True), PERSON, viewer):
        with pytest.raises(SkilldeskError):
            approve(team, person)
        with pytest.raises(SkilldeskError):
            decide.admit(team.desk, person, team.seen("slides"))
    (approval,) = approve(team)
    assert (approval.action, approval.who, approval.seconds) == ("admit", BO.name, proposal.sequence)
    assert (team.names(), team.entry("slides").admitted_by, waiting(team)) == (["slides"], approval.sequence, [])
    assert failures(team) == []


def test_a_second_admission_counts_only_for_the_same_bytes(team):
    team.admit("slides", description="Make decks.")
    decide.admit(team.desk, BO, team.seen("slides"))
    assert team.names() == []
    decide.admit(team.desk, ANA, team.seen("slides"))
    assert "Make decks." not in team.served("slides")
    assert waiting(team) == []


def an_update(team):
    team.change("slides", "Newer.")
    return lambda: team.admit("slides", collections=["new"])


def an_edit(team):
    return lambda: team.edit("slides", name="decks")


def a_replacement(team):
    team.crawl({"slides/SKILL.md": skill("slides", "Another's.")}, "other")
    return lambda: team.admit("slides", replacing=[team.entry("slides").digest])


def an_import(team):
    return lambda: team.import_from(write(team.folder / "own", skills("pg-migrate", "docker-slim")))


def a_batch(team):
    team.crawl(CHAIN, "chain")
    return lambda: team.admit(*CHAINED, as_batch=True)


def a_rollback(team):
    first = team.entry("slides").admitted_by
    an_update(team)()
    return lambda: team.roll_back("slides", first)


def an_undone_revocation(team):
    team.revoke("slides")
    return team.undo


@pytest.mark.parametrize(
    "way", [an_update, an_edit, a_replacement, an_import, a_batch, a_rollback, an_undone_revocation]
)
def test_every_way_in_waits_and_then_does_what_one_person_would_have_done(curator, way):
    curator.crawl(skills("slides"))
    curator.admit("slides", collections=["office"])
    act = way(curator)
    before = served(curator), curator.collections()
    require(curator, "always")
    act()
    assert (served(curator), curator.collections()) == before
    assert failures(curator) == []
    proposed = [after for part in waiting(curator)[0].parts for _, after in part.proposed.entries.values() if after]
    approve(curator)
    assert proposed and all(served(curator)[one.name] == (one.digest, one.collections) for one in proposed)
    assert lapsed(curator) == []
    assert failures(curator) == []


def test_an_approval_keeps_what_was_regrouped_while_it_waited(team):
    team.admit("slides", collections=["old", "kept"])
    approve(team)
    an_update(team)()
    team.group("joined", "slides")
    decide.remove_from_collection(team.desk, CY, "old", ["slides"])
    approve(team)
    assert team.entry("slides").collections == ["joined", "kept", "new"]


def test_revoking_and_regrouping_need_nobody_else(team):
    team.admit("slides")
    approve(team)
    team.group("office", "slides")
    team.edit("slides", examples=["make a deck"])
    assert waiting(team) == [] and team.collections() == {"office": ["slides"]}
    team.revoke("slides")
    assert team.names() == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"SKILL.md": skill("one")}, ""),
        ({"SKILL.md": skill("one", front="allowed-tools: Read\n")}, ""),
        ({"SKILL.md": skill("one", ALARMING)}, "an alarm"),
        ({"SKILL.md": skill("one"), "scripts/run.py": "pass"}, "a script"),
        ({"SKILL.md": skill("one"), "bin/run": Script("echo")}, "a script"),
        ({"SKILL.md": skill("one", front="hooks:\n  Stop: [x]\n")}, "a hook"),
        ({"SKILL.md": skill("one", front="allowed-tools: Bash\n")}, "a broad grant"),
    ],
)
def test_only_what_is_risky_needs_two_if_that_is_the_rule(curator, files, cause):
    require(curator, "risky").crawl({f"one/{path}": content for path, content in files.items()})
    curator.admit("one", reason="Read it")
    assert curator.names() == ([] if cause else ["one"])
    assert [cause in proposal.cause for proposal in waiting(curator)] == ([True] if cause else [])


def an_alarm_is_found(team):
    with team.db.write() as session:
        session.exec(update(Candidate).values(findings=[Finding("new-rule", Severity.ALARM, "SKILL.md")]))


@pytest.mark.parametrize(
    "overtake",
    [
        lambda team: team.change("slides", "Newer."),
        lambda team: (team.reject("slides"), team.reopen("slides")),
        lambda team: decide.undo(team.desk, CY, [1]),
        lambda team: remove_person(team.desk, CY, ANA.name),
        lambda team: (remove_person(team.desk, CY, ANA.name), issue_token(team.desk, CY, ANA.name)),
        an_alarm_is_found,
    ],
)
def test_a_proposal_that_has_been_overtaken_cannot_be_approved(team, overtake):
    (proposal,) = decide.admit(team.desk, ANA, team.seen("slides"))
    overtake(team)
    assert waiting(team) == []
    with pytest.raises(Conflict):
        decide.approve(team.desk, BO, [proposal.sequence])
    decide.admit(team.desk, BO, team.seen("slides"), "Read it")
    assert team.names() == []


@pytest.mark.parametrize(
    ("overtake", "why"),
    [
        (lambda team: team.change("slides", "Newer."), "slides has changed since"),
        (lambda team: remove_person(team.desk, CY, ANA.name), "they were removed"),
        (an_alarm_is_found, "slides has a new alarm"),
    ],
)
def test_a_proposal_that_lapses_unanswered_is_told_of_until_it_is_dismissed(team, cli, overtake, why):
    decide.admit(team.desk, ANA, team.seen("slides"))
    assert lapsed(team) == []
    overtake(team)
    assert f"decision 1 has lapsed: {why}" in cli("audit", "--waiting").err
    cli("undo", "1", "--yes")
    assert lapsed(team) == []


def test_a_proposal_that_was_answered_or_made_again_has_not_lapsed(team):
    team.admit("slides")
    approve(team)
    team.edit("slides", name="decks")
    approve(team)
    team.change("slides", "Newer.")
    team.admit("slides")
    team.reject("slides")
    assert lapsed(team) == []
    team.change("slides", "Newer still.")
    team.admit("slides")
    team.edit("decks", examples=["make a deck"])
    assert lapsed(team) == [("decks", "decks has changed since, upstream or in the register")]
    team.admit("slides")
    assert lapsed(team) == []


@pytest.mark.parametrize(("rule", "is_said"), [("never", False), ("risky", True), ("always", True)])
def test_the_dialog_says_beforehand_that_two_are_needed(stocked, setting, rule, is_said):
    setting(approval_second=rule)
    page = HeadlessPage(f"/?candidate={stocked.candidate('slides').id}")
    page.click("Admit")
    assert ("two people" in page.text) == is_said


def test_whoever_approves_a_revoked_skills_return_is_shown_why_it_went(stocked, setting):
    stocked.admit("slides")
    decide.revoke(stocked.desk, PERSON, {"slides": stocked.entry("slides").digest}, "It leaked a key")
    require(stocked, "always").undo()
    setting(approval_second="always", signin_reviewers=[ANA.name, BO.name], app_url="http://localhost")
    page = HeadlessPage("/approvals", {"sub": "1", "iat": time.time(), "email": BO.name, "email_verified": True})
    page.click("Approve")
    page.shows("Revoked", "By curator", "It leaked a key")
    HeadlessPage(f"/?candidate={stocked.candidate('slides').id}").shows("It leaked a key", "It waits for a second")


def test_the_audit_tells_a_decline_from_an_undo_and_a_decline_is_final(team, cli):
    team.admit("slides")
    decide.undo(team.desk, BO, [1])
    team.reject("slides")
    team.undo()
    assert all(words in cli("audit").out for words in ("end proposal 1", "undo 3 (reject)"))
    assert "must be made again" in cli.fails("undo", "2", "--yes")


def test_the_app_shows_a_lapsed_proposal_and_dismisses_it(team):
    team.admit("slides")
    team.change("slides", "Newer.")
    page = HeadlessPage()
    page.follow("1 lapsed proposal")
    page.shows("Admit slides", "has lapsed: slides has changed since")
    page.click("Dismiss")
    page.confirm("Dismissed the proposal")
    assert "lapsed" not in page.text


def test_declining_one_proposal_leaves_another_on_the_same_candidate(team):
    decide.admit(team.desk, ANA, team.seen("slides"))
    edited = team.admit("slides", description="Make decks.")
    decide.undo(team.desk, BO, [edited.sequence])
    assert [proposal.first.who for proposal in waiting(team)] == [ANA.name]
    team.change("slides", "Newer.")
    assert [names for names, _ in lapsed(team)] == ["slides"]
    decide.undo(team.desk, BO, [team.admit("slides").sequence])
    assert lapsed(team) == []


def test_a_skill_comes_back_together_with_one_that_carries_its_file(curator):
    user = skill("user", "Read [notes](../base/notes.md) first.")
    curator.crawl({"base/SKILL.md": skill("base"), "base/notes.md": "Some notes.", "user/SKILL.md": user})
    curator.admit("base", "user")
    revocations = [curator.revoke(name).sequence for name in ("user", "base")]
    decide.undo(require(curator, "always").desk, ANA, revocations)
    assert waiting(curator)[0].verb == "bring back"
    approve(curator)
    assert curator.names() == ["base", "user"]


def test_the_longest_reason_can_be_approved(team):
    decide.admit(team.desk, ANA, team.seen("slides"), "x" * LONGEST_REASON)
    approve(team)
    assert team.names() == ["slides"]


def test_a_proposal_is_approved_whole_and_lapses_whole(team):
    team.crawl(CHAIN, "chain")
    first, second, _ = CHAINED
    decide.admit(team.desk, ANA, team.seen(*CHAINED))
    sequences = waiting(team)[0].sequences
    with pytest.raises(Conflict, match="Approvals"):
        decide.admit(team.desk, BO, team.seen(first))
    with pytest.raises(Conflict):
        decide.approve(team.desk, BO, sequences[:1])
    team.reject(second)
    assert waiting(team) == []
    assert [names for names, _ in lapsed(team)] == ["first-one, third-one"]
    decide.admit(team.desk, ANA, team.seen(first))
    assert [proposal.names for proposal in waiting(team)] == [first]


def test_an_edit_with_an_alarm_is_risky_and_the_proposers_reason_is_marked_as_theirs(stocked):
    require(stocked, "risky").admit("slides", description="Build slide decks. Use it for presentations.")
    before = stocked.entry("slides").digest
    decide.edit(stocked.desk, PERSON, "slides", before, Edits(description=ALARMING), "Clearer")
    assert stocked.entry("slides").digest == before
    assert [decision.reason for decision in approve(stocked)] == ["As proposed: Clearer"]


def test_doctor_says_when_nobody_could_approve(cli, admitted, setting):
    setting(approval_second="always")
    assert "nothing can be approved" in cli("doctor", code=1).out


@pytest.mark.parametrize(("others", "is_short"), [([], True), (["example.org"], False), (["@example.org"], False)])
def test_removing_the_last_but_one_reviewer_is_warned_of(cli, admitted, setting, others, is_short):
    setting(approval_second="risky", signin_reviewers=[ANA.name, BO.name, *others])
    assert ("only reviewer" in cli("people", "remove", BO.name, "--yes").err) == is_short
    assert ("ana@example.com is the only reviewer" in HeadlessPage("/approvals").text) == is_short


def test_doctor_fails_with_fewer_than_two_reviewers(team):
    remove_person(team.desk, ANA, BO.name)
    assert failures(team) == []
    remove_person(team.desk, ANA, CY.name)
    assert [check.detail.partition(",")[0] for check in failures(team)] == ["ana@example.com is the only reviewer"]


def test_a_machine_without_the_setting_is_bound_by_the_apps(team, cli):
    decide.record_rule(team.desk, PERSON)
    decide.record_rule(open_desk(), PERSON)
    assert "waits for a second approver" in cli("admit", "slides", "--yes").out
    assert cli.json("import", write(team.folder / "own", skills("pg-migrate")), "--yes")["imported"] == 0
    assert cli.names() == []
    assert "no sign-in here" in cli("doctor").out
    assert [row["entries"] for row in cli.json("audit", "--waiting")] == ["slides", "pg-migrate"]
    decide.record_rule(require(team, "never").desk, PERSON)
    cli("admit", "slides", "--yes")
    assert cli.names() == ["slides"]


def test_recording_the_rule_leaves_a_new_desks_first_screen_as_it_is(curator):
    before = HeadlessPage().text
    decide.record_rule(require(curator, "always").desk, PERSON)
    assert HeadlessPage().text == before and "Looking for skills" in before


def test_each_change_of_the_rule_is_in_the_audit_and_cannot_be_undone(stocked, cli):
    for rule in ("never", "always", "always", "risky"):
        decide.record_rule(require(stocked, rule).desk, PERSON)
    rows = [(row["action"], row["entry"], row["person"], row["reason"]) for row in cli.json("audit")["decisions"]]
    assert rows == [
        ("approval-rule", "always", "curator", "approval.second was never"),
        ("approval-rule", "risky", "curator", "approval.second was always"),
    ]
    assert "only the setting" in cli("undo", "2", "--yes", code=1).err


def race(*actions):
    start = Barrier(len(actions))

    def run(action):
        start.wait()
        with suppress(Conflict):
            action()

    with ThreadPoolExecutor(len(actions)) as pool:
        list(pool.map(run, actions))


def test_reviewers_who_race_admit_once_and_only_as_a_pair(either_database, tmp_path):
    team = require(Curator(tmp_path), "always")
    names = [f"skill-{number}" for number in range(12)]
    team.crawl(skills(*names))
    for name in names[:4]:
        seen = team.seen(name)
        race(*(lambda who=who, seen=seen: decide.admit(team.desk, who, seen) for who in (ANA, ANA)))
    assert team.names() == []
    for proposal in waiting(team):
        numbers = [proposal.first.sequence]
        race(*(lambda who=who, numbers=numbers: decide.approve(team.desk, who, numbers) for who in (BO, CY)))
    for name in names[4:]:
        seen = team.seen(name)
        race(*(lambda who=who, seen=seen: decide.admit(team.desk, who, seen) for who in (ANA, BO)))
    decisions = {decision.sequence: decision for decision in team.rows(Decision)}
    admissions = [decision for decision in decisions.values() if decision.action == "admit"]
    assert sorted(decision.name for decision in admissions) == sorted(names) == team.names()
    assert all(decisions[decision.seconds].who != decision.who for decision in admissions)
    assert len(decisions) == 2 * len(names)
    assert lapsed(team) == []
    assert failures(team) == []
