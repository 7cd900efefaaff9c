"""What skills take of the list of descriptions that an agent puts in every prompt."""

from collections.abc import Iterable

from skilldesk.skills.entry import Kind, RoutedEntry
from skilldesk.text.display import estimated_tokens

# Claude Code's figures: what it keeps of one description, and its budget, like Codex's, where it knows no better.
_LISTED_CHARACTERS, LISTING_BUDGET = 1536, 8000


def listing_cost(name: str, description: str) -> int:
    return len(name) + min(len(description), _LISTED_CHARACTERS)


def listed_tokens(entry: RoutedEntry) -> int:
    """What it adds to every prompt of an agent that holds it."""
    is_listed = entry.kind in (Kind.SKILL, Kind.AGENT) and not entry.user_only
    return estimated_tokens(f"- {entry.slug}: {entry.description}\n") if is_listed else 0


def over_budget(entries: Iterable[RoutedEntry], whose: str) -> list[str]:
    """A warning, or none."""
    listed = [entry for entry in entries if entry.kind == Kind.SKILL and not entry.user_only]
    return past_budget(sum(listing_cost(entry.name, entry.description) for entry in listed), whose)


def past_budget(total: int, whose: str) -> list[str]:
    warning = (
        f"The descriptions {whose} take {total:,} characters, past an agent's listing budget of about "
        f"{LISTING_BUDGET:,}. Agents then shorten or drop some; smaller collections or the hook avoid that."
    )
    return [warning] if total > LISTING_BUDGET else []
