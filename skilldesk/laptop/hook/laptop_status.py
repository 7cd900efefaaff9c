"""What the hook and the band need of the laptop's record, read without pydantic, for which a prompt cannot wait."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.installed import lineage
from skilldesk.laptop.agents.locations import AGENTS, Delivery
from skilldesk.laptop.agents.overridden import overridden_pins
from skilldesk.laptop.agents.synced import PINS_FILE, is_in_use, read_synced
from skilldesk.router.index.published import OUT_OF_TOUCH, Published
from skilldesk.skills.hashes import digests_at
from skilldesk.text.display import counted, one_line

_DAY_SECONDS = 24 * 3600
# A laptop that slept through a weekend is not cut off. One that has tried and failed is, after a day.
_DAYS_ASLEEP = 3


@dataclass(frozen=True)
class SourceContact:
    source: str
    last_good_sync: float
    is_failing: bool

    @property
    def days(self) -> int:
        # A clock that was set back must not make the last sync look recent.
        return int(abs(time.time() - self.last_good_sync) // _DAY_SECONDS)

    @property
    def is_cut_off(self) -> bool:
        return self.days >= (1 if self.is_failing else _DAYS_ASLEEP)

    @property
    def in_words(self) -> str:
        since = f" for {counted(self.days, 'day')}" if self.last_good_sync else ""
        return f"No sync with {one_line(self.source)} has succeeded{since}, so revocations are not arriving."


@dataclass(frozen=True)
class LaptopStatus:
    """What this laptop knows of its sources and their revocations."""

    is_connected: bool = False
    # One for each source that still has a folder here.
    contacts: list[SourceContact] = field(default_factory=list)
    # By the register's key, the slug of each revoked digest.
    revoked: dict[str, dict[str, str]] = field(default_factory=dict)
    # The repositories with pins that the hourly sync has been told of.
    projects: list[str] = field(default_factory=list)
    gives_notes: bool = True
    # What a team said when it removed this laptop's owner.
    removals: list[str] = field(default_factory=list)
    # How Claude Code gets the team's entries, and the hooks.
    skills_by: Delivery = Delivery.FILES
    hooks_by: Delivery = Delivery.FILES

    @property
    def cut_off(self) -> list[SourceContact]:
        return [contact for contact in self.contacts if contact.is_cut_off]

    def revoked_in(self, folder: Path) -> set[str]:
        """Return the names there that are revoked. Only namesakes are hashed, since a prompt is waiting."""
        if not any(self.revoked.values()):
            return set()
        synced = read_synced(folder)
        keys = [synced.key] if synced.key else self.revoked
        revoked = {digest: slug for key in keys for digest, slug in self.revoked.get(key, {}).items()}
        names = {name for name, entry in synced.routed.items() if entry.get("digest") in revoked}
        slugs = set(revoked.values())
        for path in folder.glob("*"):
            if path.name.removesuffix(".md") in slugs and not digests_at(path).isdisjoint(revoked):
                names.add(path.name)
        return {name for name in names if (folder / name).exists()}


def read_status(home: Home) -> LaptopStatus:
    if not home.laptop.exists() and home.earlier_laptop_files():
        from skilldesk.laptop.state.record_file import changing

        # Opening the record for a change upgrades the home.
        with changing(home):
            pass
    try:
        record = json.loads(home.laptop.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return LaptopStatus()
    except ValueError:
        # No sync can run until it is mended.
        return LaptopStatus(True, [SourceContact("the team's register", 0, True)])
    in_use = {
        synced["source"]
        for synced in record["destinations"].values()
        for kind, folder in synced["folders"].items()
        if is_in_use(Path(folder), synced["digests"].get(kind, {}))
    }
    contacts = [
        SourceContact(source, known["last_good_sync"], known["is_failing"])
        for source, known in record["sources"].items()
        if source in in_use
    ]
    revoked = {}
    for key, revocations in record["revocations"].items():
        revoked[key] = {digest: row["slug"] for digest, row in revocations["by_digest"].items() if row["stands"]}
    connection = record["connection"] or {}
    claude = connection.get("claude", {})
    return LaptopStatus(
        is_connected=bool(connection),
        contacts=contacts,
        revoked=revoked,
        projects=record.get("projects", []),
        gives_notes=connection.get("gives_notes", True),
        removals=[known["removal"] for known in record["sources"].values() if known.get("removal")],
        skills_by=Delivery(claude.get("skills", Delivery.FILES)),
        hooks_by=Delivery(claude.get("hooks", Delivery.FILES)),
    )


def note_project(home: Home, status: LaptopStatus, project: Path) -> None:
    """Record a repository with pins the first time that it is seen, since a clone or a move is never synced."""
    root = next((folder for folder in lineage(project) if os.path.lexists(folder / PINS_FILE)), None)
    if root and status.revoked and str(root) not in status.projects:
        from skilldesk.laptop.state.record_file import add_project

        add_project(home, root)


def daily_warning(
    home: Home, status: LaptopStatus, project: Path, *, reads_register: bool = False, is_shown: bool = True
) -> str:
    """Note the project, and give the first warning that the person has not had today. One that is shown is kept."""
    note_project(home, status, project)
    today = time.strftime("%Y-%m-%d")
    given = [today]
    with suppress(OSError, ValueError):
        # The file holds a date, and then each warning that was given on it.
        lines = home.last_warning.read_text("utf-8").split("\n")
        if lines[0] == today:
            given = lines
    for warning in _warnings(home, status, project, reads_register):
        if warning not in given:
            if is_shown:
                with suppress(OSError):
                    home.last_warning.write_text("\n".join([*given, warning]), "utf-8")
            return f"skilldesk: {warning}"
    return ""


def _warnings(home: Home, status: LaptopStatus, project: Path, reads_register: bool) -> Iterator[str]:
    yield from status.removals
    if status.cut_off:
        yield f"{status.cut_off[0].in_words} Run `skilldesk doctor`."
    elif reads_register and Published(home).is_out_of_touch():
        yield OUT_OF_TOUCH
    for copy in islice(revoked_in_project(status, project), 1):
        yield f"{one_line(str(copy))} was revoked, but your agent can still load it. Delete it, and commit that."
    yield from overridden_pins(lineage(project)[-1])


def revoked_in_project(status: LaptopStatus, project: Path) -> Iterator[Path]:
    """Yield each revoked copy that an agent would load. A checkout can bring one at any time."""
    roots = dict.fromkeys(agent.project_folder for agent in AGENTS.values() if agent.project_folder)
    for top, root, name in product(lineage(project), roots, ("skills", "agents")):
        folder = top / root / name
        if folder.is_dir():
            yield from (folder / revoked for revoked in sorted(status.revoked_in(folder)))
