"""Whether an entry would arrive on any laptop."""

from collections.abc import Collection

from sqlmodel import col, select

from skilldesk.registry.collections import collection_names
from skilldesk.registry.plan import index_entries
from skilldesk.skills.collections import within
from skilldesk.store.database import Database
from skilldesk.store.team_tables import LaptopFolder
from skilldesk.text.display import first_few

_MOST_NAMED = 8


def not_reaching(db: Database, names: Collection[str]) -> list[str]:
    """Returns a sentence on those of these entries that no laptop would get, or none."""
    with db.read() as session:
        chosen = session.exec(select(LaptopFolder.collections).where(~col(LaptopFolder.retired))).all()
        existing = collection_names(session)
        entries = index_entries(session)
    # A laptop that has chosen no collection takes the whole register.
    is_known = bool(chosen) and all(chosen)
    taken = sorted({name for own in chosen for name in own}) if is_known else existing
    reached = {entry.name for entry in within(entries, taken)}
    left = first_few(
        [entry.name for entry in entries if entry.name in names and entry.name not in reached], _MOST_NAMED
    )
    if not left:
        return []
    fix = "Import again with --collection NAME, or use `skilldesk collection add`."
    if is_known:
        return [f"No laptop would get {left}: they take only {first_few(taken, _MOST_NAMED)}. {fix}"]
    return [f"Being in no collection, {left} would reach no laptop that syncs by collection. {fix}"]
