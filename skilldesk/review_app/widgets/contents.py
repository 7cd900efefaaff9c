"""What a candidate's files can touch and what they cost, as rows for its card and for the dialog that admits it."""

from collections.abc import Sequence
from functools import lru_cache

from skilldesk.judge.rules.files import is_script
from skilldesk.queue.details import CandidateDetails
from skilldesk.review_app.address import Fact, Link
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.file_view import line_link
from skilldesk.skills.capabilities import Capabilities, Sighting, TokenCost, reach_of, token_cost
from skilldesk.skills.files import main_file
from skilldesk.store.content import files_of
from skilldesk.store.database import Database


@lru_cache(200)
def _read(
    db: Database, digest: str, main: str, name: str, description: str
) -> tuple[list[Sighting], Capabilities, TokenCost]:
    files = files_of(db, digest)
    scripts = [Sighting(file.path, file.path, 1) for file in files if is_script(file)]
    return scripts, reach_of(files, main), token_cost(files, main, name, description)


def contents(viewer: Viewer, known: CandidateDetails) -> list[Fact]:
    candidate = known.candidate
    if candidate.pruned:
        return []
    _, _, cost = _read(
        viewer.desk.db, candidate.digest, main_file(candidate.kind), candidate.name, candidate.description
    )
    return [*touched(viewer, known), Fact("Tokens", str(cost))]


def touched(viewer: Viewer, known: CandidateDetails) -> list[Fact]:
    candidate = known.candidate
    if candidate.pruned:
        return []
    main = main_file(candidate.kind)
    scripts, reach, _ = _read(viewer.desk.db, candidate.digest, main, candidate.name, candidate.description)

    kinds = before = {"Scripts": scripts} | reach.by_kind
    if served := known.admitted:
        old_scripts, old_reach, _ = _read(viewer.desk.db, served.digest, main, served.name, served.description)
        before = {"Scripts": old_scripts} | old_reach.by_kind
    familiar = {seen.text for sightings in before.values() for seen in sightings}

    def links(sightings: Sequence[Sighting]) -> list[Link]:
        """What an update adds comes first."""
        return [
            Link(seen.text, line_link(candidate.id, seen.file, seen.line), tone="" if seen.text in familiar else "new")
            for seen in sorted(sightings, key=lambda seen: seen.text in familiar)
        ]

    facts = [Fact(label, links=links(sightings)) for label, sightings in kinds.items() if sightings]
    if not reach.is_complete:
        facts.append(Fact("And more", "It holds too much to list here in full."))
    elif absent := [label.lower() for label, sightings in kinds.items() if not sightings]:
        facts.append(Fact("None seen", ", ".join(absent).capitalize()))
    return facts
