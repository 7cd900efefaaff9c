"""Random histories of crawl, change, admit, reject, revoke and undo, checked against a plain model."""

import random
from collections import Counter

from skilldesk.crawler.crawl import crawl_named
from skilldesk.errors import Conflict
from skilldesk.judge.prepare import prepare
from skilldesk.queue.listing import Filter, search
from skilldesk.registry import decide
from skilldesk.registry.entries import decision_log, list_entries, served_files
from skilldesk.registry.people import local_user
from skilldesk.registry.publish import publish
from skilldesk.router.live import LiveRouter
from skilldesk.store.content import files_of
from skilldesk.store.desk import open_desk
from tests.support import skill, write

NAMES = ("a", "b", "c")
ACTIONS = ("change", "change", "change", "crawl", "crawl", "admit", "admit", "reject", "revoke", "undo")


def run(folder, seed, steps):
    chance, desk, person, source = random.Random(seed), open_desk(), local_user(), folder / "changing"
    upstream = {name: skill(name, "Version 0.") for name in NAMES}
    # What should be served; and for each decision, the name and what was served under it before.
    served, before, log, done, refused = {}, {}, [], Counter(), set()
    router = LiveRouter(desk.home, desk.settings.router)
    publish(desk)

    def decided(decisions, text):
        name = decisions[0].name
        before[decisions[0].sequence] = (name, served.get(name), decisions[0].changes_register)
        served[name] = text

    for step in range(steps):
        action = chance.choice(ACTIONS) if step else "crawl"
        rows, entries = search(desk, Filter())[0], list_entries(desk)
        waiting = [row for row in rows if row["state"] == "waiting"]
        row = chance.choice(waiting if waiting and chance.random() < 0.8 else rows) if rows else None
        try:
            if action == "change":
                name = chance.choice(NAMES)
                upstream[name] = skill(name, f"Version {step // 10 + chance.randrange(4)}.")
            elif action == "crawl":
                crawl_named(desk, [str(write(source, {f"{name}/SKILL.md": text for name, text in upstream.items()}))])
                prepare(desk)
                after = search(desk, Filter())[0]
                stored = {file.text for row in after for file in files_of(desk.db, row["digest"])}
                assert set(upstream.values()) <= stored, "a skill was dropped"
                assert refused == {row["id"] for row in after if row["state"] in ("rejected", "revoked")}
            elif action in ("admit", "reject"):
                decisions = getattr(decide, action)(desk, person, [decide.Seen(row["id"], row["digest"], row["state"])])
                assert row["state"] == "waiting"
                decided(
                    decisions,
                    files_of(desk.db, row["digest"])[0].text if action == "admit" else served.get(row["name"]),
                )
            elif action == "revoke" and entries:
                entry = chance.choice(entries)
                decided(decide.revoke(desk, person, {entry["name"]: entry["digest"]}), None)
            elif action == "undo" and before:
                sequence = chance.choice(list(before)[-4:])
                name, text, changed_register = before[sequence]
                decided(decide.undo(desk, person, [sequence]), text if changed_register else served.get(name))
            else:
                action = "nothing to do"
            done[action] += 1
        except Conflict:
            done["conflict"] += 1

        expected = {name: text for name, text in served.items() if text}
        assert {e["name"]: served_files(desk, e["name"])[1][0].text for e in list_entries(desk)} == expected
        assert {entry.name for entry in router.current().entries()} <= expected.keys(), "routed after it was withdrawn"
        assert (newer := decision_log(desk))[: len(log)] == log, "a decision was rewritten"
        log, refused = newer, {row["id"] for row in search(desk, Filter(states=["rejected", "revoked"]))[0]}
        if chance.random() < 0.4:
            publish(desk)
            routed = {e.name: router.published.files_of(e.digest) / "SKILL.md" for e in router.current().entries()}
            assert {name: path.read_text() for name, path in routed.items()} == expected
    return done
