"""An audit as CSV, in which others' text stays text."""

import csv
import io
from collections.abc import Sequence
from dataclasses import fields

from pydantic_core import to_jsonable_python

from skilldesk.fleet.audit import Audit, AuditedDecision, AuditedHolding, AuditedRemoval, AuditedToken
from skilldesk.text.display import visible

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(found: Audit) -> str:
    """One table, whose first column says which kind of record each row is."""
    kinds = (AuditedDecision, AuditedHolding, AuditedToken, AuditedRemoval)
    names = dict.fromkeys(column.name for kind in kinds for column in fields(kind))
    text = io.StringIO()
    writer = csv.DictWriter(text, ["record", *names], quoting=csv.QUOTE_ALL)
    writer.writeheader()
    records: dict[str, Sequence[object]] = {
        "decision": found.decisions,
        "holding": found.holdings,
        "token": found.tokens,
        "removal": found.removals,
    }
    for record, rows in records.items():
        for row in rows:
            writer.writerow(
                {"record": record} | {name: _cell(value) for name, value in to_jsonable_python(row).items()}
            )
    return text.getvalue()


def _cell(value: str | int | list[str] | None) -> str:
    if value is None:
        return ""
    text = visible("\n".join(value) if isinstance(value, list) else str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
