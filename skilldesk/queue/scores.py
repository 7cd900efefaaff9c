"""How a score is made up. Verdicts are timeless; age is applied here."""

from datetime import datetime

from skilldesk.store.tables import now
from skilldesk.text.display import counted

# The name of the judge that needs no model.
LOCAL = "local"
# How much freshness is kept, by the most days since the last change.
_KEPT_BY_AGE = {180: 1.0, 365: 0.85, 730: 0.65}
_KEPT_IF_OLDER = 0.45
_KEPT_IF_UNDATED = 0.85


def is_model(judged_by: str) -> bool:
    """The local score rates only a text's form, so it is neither shown as a verdict nor ranked beside one."""
    return judged_by not in ("", LOCAL)


def freshness_today(freshness: int, last_change: datetime | None) -> int:
    if last_change is None:
        return round(freshness * _KEPT_IF_UNDATED)
    days = (now() - last_change).days
    return round(freshness * next((kept for most, kept in _KEPT_BY_AGE.items() if days <= most), _KEPT_IF_OLDER))


def overall(quality: int, freshness: int) -> int:
    return round(0.75 * quality + 0.25 * freshness)


def age_in_words(last_change: datetime | None) -> str:
    if last_change is None:
        return "date unknown"
    days = (now() - last_change).days
    if days < 1:
        return "changed today"
    if days < 60:
        return f"changed {counted(days, 'day')} ago"
    if days < 730:
        return f"changed {days // 30} months ago"
    return f"changed {days // 365} years ago"
