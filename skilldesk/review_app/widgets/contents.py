"""What a candidate's files can touch and what they cost, as rows for its card and for the dialog that admits it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from skilldesk.queue.details import CandidateDetails
from skilldesk.review_app.address import Fact, Link, line_address
from skilldesk.review_app.widgets.repeats import Repeats
from skilldesk.skills.capabilities import Capabilities, Sighting, TokenCost, capabilities_of, token_cost
from skilldesk.skills.entry import main_file
from skilldesk.skills.files import File, is_script
from skilldesk.store.content import files_of
from skilldesk.store.database import Database
from skilldesk.store.tables import Candidate

_AND_MORE = "And more"


@dataclass(frozen=True)
class _Reading:
    # By the label of their row.
    sightings: dict[str, list[Sighting]]
    # By path, since two skills may have different scripts of one name.
    script_hashes: dict[str, str]
    capabilities: Capabilities
    cost: TokenCost


@lru_cache(200)
def _read_files(db: Database, digest: str, main: str, name: str, description: str) -> _Reading:
    return _reading_of(files_of(db, digest), main, name, description)


def _reading_of(files: Sequence[File], main: str, name: str, description: str) -> _Reading:
    scripts = {file.path: file.sha256 for file in files if is_script(file)}
    capabilities = capabilities_of(files, main)
    sightings = {"Scripts": [Sighting(path, path, 1) for path in scripts]} | capabilities.by_kind
    return _Reading(sightings, scripts, capabilities, token_cost(files, main, name, description))


def _read(db: Database, candidate: Candidate) -> _Reading:
    return _read_files(db, candidate.digest, main_file(candidate.kind), candidate.name, candidate.description)


def content_facts(db: Database, details: CandidateDetails) -> list[Fact]:
    if details.candidate.pruned:
        return []
    facts = capability_facts(db, details, Repeats())
    if details.is_update:
        # The curator has seen the rest, and the dialog that admits lists it again.
        new = (replace(fact, links=[link for link in fact.links if link.tone]) for fact in facts)
        facts = [fact for fact in new if fact.links or fact.label == _AND_MORE]
    return [*facts, Fact("Tokens", str(_read(db, details.candidate).cost))]


def capability_facts(
    db: Database, details: CandidateDetails, repeats: Repeats, changed: Sequence[File] = ()
) -> list[Fact]:
    """A row each for scripts, commands, hosts, outside files and secrets. What an update or a patch adds comes first.

    `changed` are the files as the team has changed them.
    """
    candidate = details.candidate
    if candidate.pruned:
        return []
    reading = _reading_of(changed, main_file(candidate.kind), "", "") if changed else _read(db, candidate)
    before = _read(db, details.admitted or candidate)
    familiar = {seen.text for sightings in before.sightings.values() for seen in sightings}
    facts = []
    absent = []
    for label, sightings in reading.sightings.items():
        links: dict[Hashable, Link] = {}
        for seen in sorted(sightings, key=lambda seen: seen.text in familiar):
            tone = "" if seen.text in familiar else "new"
            identity = (label, seen.text, tone, reading.script_hashes.get(seen.text))
            address = "" if changed else line_address(candidate.id, seen.file, seen.line)
            links[identity] = Link(seen.text, address, tone=tone)
        if links:
            facts.append(Fact(label, *repeats.fold(candidate.name, links)))
        else:
            absent.append(label)
    if not reading.capabilities.is_complete:
        facts.append(Fact(_AND_MORE, _unlisted(reading.capabilities)))
    elif absent:
        facts.append(Fact("None seen", ", ".join(absent).capitalize()))
    return facts


def _unlisted(capabilities: Capabilities) -> str:
    counts = [f"{count:,} more under {label}" for label, count in capabilities.left_out.items()]
    if counts:
        return f"Too many to list: at least {', '.join(counts)}."
    return "It holds too much text to search in full."
