"""Random histories of crawls, imports, renames, decisions and undos, checked against a plain model."""

import random
from collections import Counter

from skilldesk.crawler.crawl import crawl_named
from skilldesk.errors import Conflict, SkilldeskError
from skilldesk.judge.prepare import prepare
from skilldesk.queue.listing import Filter, search
from skilldesk.registry import decide
from skilldesk.registry.entries import decision_log, list_entries, served_files
from skilldesk.registry.people import local_user
from skilldesk.registry.plan import Edits
from skilldesk.registry.publish import publish
from skilldesk.registry.undoing import last_undoable
from skilldesk.router.live import LiveRouter
from skilldesk.skills.roster import read_roster
from skilldesk.store.content import files_of
from skilldesk.store.desk import open_desk
from tests.support import skill, write

NAMES = ("a", "b", "c")
ACTIONS = (
    "change change change crawl crawl admit admit reject revoke undo undo-last snooze reopen import rename".split()
)


def version_in(text):
    """The skill's name upstream and its version, which a rename leaves alone."""
    return text.rpartition("---\n")[2]


def run(folder, seed, steps):
    chance, desk, person, source = random.Random(seed), open_desk(), local_user(), folder / "changing"
    db, router = desk.db, LiveRouter(desk.home, desk.settings.router)
    upstream = {name: skill(name, f"{name} 0") for name in NAMES}
    # What should be served under each name; and for each decision, what it changed there, as it was before.
    served, before, log, done, refused = {}, {}, [], Counter(), set()
    publish(desk)

    def decided(decisions, changes):
        for decision in decisions:
            before[decision.sequence] = {name: served.get(name) for name in changes}
            served.update(changes)

    def version_of(row):
        return version_in(files_of(db, row.digest)[0].text)

    for step in range(steps):
        action = chance.choice(ACTIONS) if step else "crawl"
        rows, entries = search(db, Filter())[0], list_entries(db)
        waiting = [row for row in rows if row.state == "waiting" and action != "reopen"]
        row = chance.choice(waiting if waiting and chance.random() < 0.8 else rows) if rows else None
        entry = chance.choice(entries) if entries else None
        banned = {version_of(row) for row in rows if row.id in refused}
        was_served = set(served.values())
        try:
            if action == "change":
                name = chance.choice(NAMES)
                upstream[name] = skill(name, f"{name} {step // 10 + chance.randrange(4)}")
            elif action == "crawl":
                crawl_named(desk, [str(write(source, {f"{name}/SKILL.md": text for name, text in upstream.items()}))])
                prepare(desk)
                after = search(db, Filter())[0]
                stored = {file.text for row in after for file in files_of(db, row.digest)}
                assert set(upstream.values()) <= stored, "a skill was dropped"
                assert refused == {row.id for row in after if row.state in ("rejected", "revoked")}
            elif action == "admit":
                name = next((e.name for e in entries if (e.source, e.path) == (row.source, row.path)), row.name)
                decisions = decide.admit(desk, person, [decide.Seen.of(row)], replacing=[e.digest for e in entries])
                assert row.state in ("waiting", "snoozed") and version_of(row) not in banned
                decided(decisions, {name: version_of(row)})
            elif action in ("reject", "snooze", "reopen"):
                decided(getattr(decide, action)(desk, person, [decide.Seen.of(row)], *[7] * (action == "snooze")), {})
            elif action == "import":
                text = upstream[name := chance.choice(NAMES)]
                roster = read_roster(write(folder / f"own-{name}", {"SKILL.md": text}), desk.settings.limits)
                decisions = decide.import_roster(desk, person, roster, [[]], replace=True).decisions
                prepare(desk)
                assert not (decisions and version_in(text) in banned), "refused bytes were imported"
                decided(decisions, {decision.name: version_in(text) for decision in decisions})
            elif action == "rename" and entry:
                new = f"name-{step}"
                decisions = decide.edit(desk, person, entry.name, entry.digest, Edits(name=new))
                decided(decisions, {entry.name: None, new: served[entry.name]})
            elif action == "revoke" and entry:
                decided(decide.revoke(desk, person, {entry.name: entry.digest}), {entry.name: None})
            elif action == "undo" and before:
                sequence = chance.choice(list(before)[-4:])
                decided(decide.undo(desk, person, [sequence]), before[sequence])
            elif action == "undo-last" and (last := last_undoable(db, person.name)):
                decided(decide.undo(desk, person, [last[0].sequence]), before[last[0].sequence])
            else:
                action = "nothing to do"
            done[action] += 1
        except SkilldeskError as error:
            assert action != "undo-last", f"what was offered could not be undone: {error}"
            assert isinstance(error, Conflict) or any(
                words in str(error) for words in ("allows it back", "no longer stored")
            )
            done["conflict"] += 1

        expected, rows = {name: text for name, text in served.items() if text}, search(db, Filter())[0]
        assert {e.name: version_in(served_files(db, e.name)[1][0].text) for e in list_entries(db)} == expected
        assert {entry.name for entry in router.current().entries()} <= expected.keys(), "routed after it was withdrawn"
        assert (newer := decision_log(db))[: len(log)] == log, "a decision was rewritten"
        open_revisions = Counter((row.source, row.path) for row in rows if row.state in ("waiting", "snoozed"))
        assert set(open_revisions.values()) <= {1}, "a skill has two open revisions"
        log, refused = newer, {row.id for row in rows if row.state in ("rejected", "revoked")}
        arrived = set(expected.values()) - was_served
        assert not arrived & {version_of(row) for row in rows if row.id in refused}, "refused bytes came back"
        if chance.random() < 0.4:
            publish(desk)
            routed = {e.name: router.published.files_of(e.digest) / "SKILL.md" for e in router.current().entries()}
            assert {name: version_in(path.read_text()) for name, path in routed.items()} == expected
    return done
