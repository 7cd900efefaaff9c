"""The only code that changes the register. Only the command line and the review app may import it."""

from skilldesk.registry.decide.collections import add_to_collection, remove_from_collection
from skilldesk.registry.decide.importing import import_roster
from skilldesk.registry.decide.register import block, edit, revoke, roll_back, undo
from skilldesk.registry.decide.review import Seen, admit, reject, reopen, snooze

__all__ = [
    "Seen",
    "add_to_collection",
    "admit",
    "block",
    "edit",
    "import_roster",
    "reject",
    "remove_from_collection",
    "reopen",
    "revoke",
    "roll_back",
    "snooze",
    "undo",
]
