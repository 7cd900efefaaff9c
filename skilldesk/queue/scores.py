"""How a score is made up. Verdicts are timeless; age is applied here."""

from datetime import datetime

from skilldesk.store.tables import now
from skilldesk.text.display import counted

LOCAL = "local"
_AGE_FACTORS = ((180, 1.0), (365, 0.85), (730, 0.65))
_OLDEST, _UNDATED = 0.45, 0.85


def freshness_today(freshness: int, last_change: datetime | None) -> int:
    if last_change is None:
        return round(freshness * _UNDATED)
    days = (now() - last_change).days
    return round(freshness * next((factor for most, factor in _AGE_FACTORS if days <= most), _OLDEST))


def overall(quality: int, freshness: int) -> int:
    return round(0.75 * quality + 0.25 * freshness)


def age_in_words(last_change: datetime | None) -> str:
    if last_change is None:
        return "date unknown"
    days = (now() - last_change).days
    if days < 1:
        return "changed today"
    length, unit = (1, "day") if days < 60 else (30, "month") if days < 730 else (365, "year")
    return f"changed {counted(days // length, unit)} ago"
