"""What skills take of the list of descriptions that an agent puts in every prompt."""

from collections.abc import Iterable

from skilldesk.skills.entry import Kind
from skilldesk.skills.routed_entry import RoutedEntry
from skilldesk.text.display import estimated_tokens

# What Claude Code keeps of one description.
_LISTED_CHARACTERS = 1536
# In characters: what Claude Code and Codex allow for all descriptions, where they know no better.
LISTING_BUDGET = 8000


def listing_cost(name: str, description: str) -> int:
    return len(name) + min(len(description), _LISTED_CHARACTERS)


def listed_tokens(entry: RoutedEntry) -> int:
    """Estimates what it adds to every prompt of an agent that holds it."""
    is_listed = entry.kind in (Kind.SKILL, Kind.AGENT) and not entry.user_only
    return estimated_tokens(f"- {entry.slug}: {entry.description}\n") if is_listed else 0


def over_budget(entries: Iterable[RoutedEntry], whose: str) -> list[str]:
    """Returns one warning if the skills' descriptions are past the budget, or else none."""
    listed = [entry for entry in entries if entry.kind == Kind.SKILL and not entry.user_only]
    return past_budget(sum(listing_cost(entry.name, entry.description) for entry in listed), whose)


def past_budget(total: int, whose: str) -> list[str]:
    warning = (
        f"The descriptions {whose} take {total:,} characters, past an agent's listing budget of about "
        f"{LISTING_BUDGET:,}. Agents then shorten or drop some; smaller collections or the hook avoid that."
    )
    return [warning] if total > LISTING_BUDGET else []
