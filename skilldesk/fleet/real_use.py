"""What agents really loaded, as laptops report it, and what nobody seems to need."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlmodel import Session, col, select

from skilldesk.registry.dependencies import needed_names
from skilldesk.registry.entries import last_names
from skilldesk.skills.collections import with_needs
from skilldesk.skills.entry import Kind
from skilldesk.store.tables import Entry, EntryVersion, now
from skilldesk.store.team_tables import LaptopFolder, MachinePicks
from skilldesk.text.display import counted

# An entry is proposed only after a laptop that counts use has had this long to use it.
_LEAST_WEEKS = 4
WHAT_IS_COUNTED = (
    "Use is counted on connected laptops that check in, from Claude Code, Codex and Gemini CLI. "
    "Cursor, Copilot, cloud agents and a plugin without the client cannot tell us."
)


@dataclass(frozen=True)
class EntryUse:
    name: str
    uses: int
    laptops: int
    # One for each of the weeks, oldest first.
    by_week: list[int]


@dataclass(frozen=True)
class RetirementProposal:
    name: str
    # The laptops that hold it: those that have counted use for long enough, and the others.
    counting: int
    silent: int

    @property
    def in_words(self) -> str:
        unknown = f" Too little is known of {counted(self.silent, 'other')}." if self.silent else ""
        return (
            f"No agent has loaded it on the {counted(self.counting, 'laptop')} with it where use is counted.{unknown}"
        )


@dataclass(frozen=True)
class RealUse:
    used: list[EntryUse]
    to_retire: list[RetirementProposal]


def real_use(session: Session, weeks: Sequence[date], history: Sequence[tuple[EntryVersion, datetime]]) -> RealUse:
    """`history` is what `served_versions` returns."""
    entries = session.exec(select(Entry).order_by(Entry.name)).all()
    names = last_names(history)
    machines = session.exec(select(MachinePicks).where(col(MachinePicks.first_use).is_not(None))).all()
    used = _used(machines, names, weeks)
    in_use = with_needs([row.name for row in used], needed_names(session))
    since = now() - timedelta(weeks=_LEAST_WEEKS)
    recent = _admitted_since(history, since)
    counting = {row.machine for row in machines if _counts_since(row, since.date(), weeks[0])}
    holders = _holders(session, names, now() - timedelta(weeks=len(weeks)))
    to_retire = []
    for entry in entries:
        own = holders.get(entry.name, set())
        is_loaded = entry.kind in (Kind.SKILL, Kind.AGENT)
        if is_loaded and entry.name not in in_use and entry.skill_id not in recent and own & counting:
            to_retire.append(RetirementProposal(entry.name, len(own & counting), len(own - counting)))
    return RealUse(used, to_retire)


def _used(machines: Sequence[MachinePicks], names: Mapping[str, str], weeks: Sequence[date]) -> list[EntryUse]:
    weekly = Counter[tuple[str, date]]()
    laptops = Counter[str]()
    for machine in machines:
        own = set()
        for week in weeks:
            for slug, times in machine.uses.get(week, {}).items():
                if times and (name := names.get(slug)):
                    weekly[name, week] += times
                    own.add(name)
        laptops.update(own)
    by_week = {name: [weekly[name, week] for week in weeks] for name in laptops}
    used = [EntryUse(name, sum(counts), laptops[name], counts) for name, counts in by_week.items()]
    return sorted(used, key=lambda row: (-row.uses, row.name))


def _counts_since(machine: MachinePicks, since: date, first_week: date) -> bool:
    """Only a load shows that its hooks work."""
    has_begun = machine.first_use is not None and machine.first_use <= since
    return has_begun and any(week >= first_week for week in machine.uses)


def _admitted_since(history: Sequence[tuple[EntryVersion, datetime]], since: datetime) -> set[int]:
    """Return the skills that are new to the register or to a collection, and so may be new to a laptop."""
    first_seen: dict[tuple[int, str], datetime] = {}
    for version, at in history:
        for place in ("", *version.collections):
            first_seen.setdefault((version.skill_id, place), at)
    return {skill for (skill, _), at in first_seen.items() if at > since}


def _holders(session: Session, names: Mapping[str, str], since: datetime) -> dict[str, set[str]]:
    """Return the machines that hold each entry, leaving out those that have not been heard from."""
    holders: dict[str, set[str]] = {}
    active = select(LaptopFolder.machine, LaptopFolder.held).where(
        ~col(LaptopFolder.retired), LaptopFolder.seen > since
    )
    for machine, held in session.exec(active):
        for name in filter(None, map(names.get, held)):
            holders.setdefault(name, set()).add(machine)
    return holders
