"""What has taken the place of a name that is gone, so that those who chose it by that name keep it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise, product

from skilldesk.export.versions import RegisterChange
from skilldesk.store.tables import EntryVersion

# By collection, its skills.
_Members = dict[str, set[int]]


def renamed_slugs(
    versions: Iterable[EntryVersion], current: Mapping[int, str], taken: Collection[str]
) -> dict[str, str]:
    """`current` has the slugs by skill. A slug that another entry has since taken means that entry."""
    last_holders = {version.slug: version.skill_id for version in versions}
    return {slug: current[skill] for slug, skill in last_holders.items() if skill in current and slug not in taken}


def former_collections(changes: Iterable[RegisterChange]) -> dict[str, str | None]:
    """One is renamed when a decision removes it, and the next or the one before makes another of the same entries."""
    successors: dict[str, str | None] = {}
    nothing: tuple[_Members, _Members] = ({}, {})
    for (made_before, removed_before), (made, removed) in pairwise([nothing, *_made_and_removed(changes)]):
        successors |= dict.fromkeys(removed)
        for name in made:
            successors.pop(name, None)
        pairs = [*product(removed.items(), made_before.items()), *product(removed_before.items(), made.items())]
        for (old, held), (new, given) in pairs:
            if old != new and held and held == given:
                successors[old] = new
    return {name: _last_of(name, successors) for name in sorted(successors)}


def _last_of(name: str, successors: Mapping[str, str | None]) -> str | None:
    last: str | None = name
    while last and last in successors:
        last = successors[last]
    return last


def _made_and_removed(changes: Iterable[RegisterChange]) -> list[tuple[_Members, _Members]]:
    """Return, for each decision, the collections that it made and those that it removed, with their entries."""
    steps = []
    for change in changes:
        before = _members(change.befores.values())
        after = _members(change.afters.values())
        made = {name: after[name] for name, existed in change.collections.items() if existed == (False, True)}
        removed = {name: before[name] for name, existed in change.collections.items() if existed == (True, False)}
        steps.append((made, removed))
    return steps


def _members(versions: Iterable[EntryVersion]) -> _Members:
    members = defaultdict(set)
    for version in versions:
        for name in version.collections:
            members[name].add(version.skill_id)
    return members
