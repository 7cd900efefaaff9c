"""Copies that an agent passes over or warns of, because it finds another first."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skilldesk.laptop.agents.claude_policy import read_json
from skilldesk.laptop.agents.locations import (
    AGENTS,
    CLAUDE_CODE,
    SYNCED_AGENTS,
    project_folders,
    root_for,
    roots_read_by,
)
from skilldesk.laptop.agents.synced import PINS_FILE, read_synced
from skilldesk.skills.entry import Kind
from skilldesk.skills.hashes import digests_at
from skilldesk.text.display import one_line


def overridden_pins(repository: Path) -> Iterator[str]:
    """Yield a sentence for each. The file is read without pydantic, for which the prompt hook cannot wait."""
    pinned = _pinned_for_claude_code(repository / PINS_FILE)
    if not pinned:
        return
    personal = root_for(CLAUDE_CODE) / "skills"
    synced = read_synced(personal).routed
    for path in sorted(personal.glob("*")):
        if digest := pinned.get(f"skills/{path.name}"):
            known = synced.get(path.name, {}).get("digest")
            if digest not in ({known} if known else digests_at(path)):
                yield (
                    f"{one_line(str(repository))} pins another version of {one_line(path.name)} than the one in "
                    f"{personal}, which Claude Code loads in its place. If this laptop is behind, run "
                    "`skilldesk resync`. Otherwise move the pin with `skilldesk sync --update`, or leave that skill "
                    "out of this laptop's own."
                )


def _pinned_for_claude_code(file: Path) -> dict[str, str]:
    with suppress(ValueError, KeyError, TypeError):
        pins = read_json(file)
        if Path(pins["folders"][Kind.SKILL]) == project_folders(CLAUDE_CODE)[Kind.SKILL]:
            return {place: str(digest) for place, digest in dict(pins["digests"]).items()}
    return {}


def seen_twice() -> Iterator[str]:
    """Yield a sentence for each agent whose own synced folder repeats another that it reads."""
    for name in filter(lambda name: AGENTS[name].own.is_dir(), SYNCED_AGENTS):
        own, *others = (root / "skills" for root in roots_read_by(name))
        for other in others:
            if read_synced(own).routed.keys() & read_synced(other).routed.keys():
                yield f"{name} reads both {own} and {other}, so it sees skills twice. Run `skilldesk connect`."
