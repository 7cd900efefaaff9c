"""The only code that changes the register. Only the command line and the review app may import it."""

from skilldesk.registry.decide.approval_rule import record_rule
from skilldesk.registry.decide.blocking import block
from skilldesk.registry.decide.collections import add_to_collection, remove_from_collection
from skilldesk.registry.decide.importing import import_roster
from skilldesk.registry.decide.register import edit, revoke, roll_back
from skilldesk.registry.decide.reversing import undo
from skilldesk.registry.decide.review import admit, reject, reopen, snooze
from skilldesk.registry.decide.seconding import approve
from skilldesk.registry.proposal import Seen

__all__ = [
    "Seen",
    "add_to_collection",
    "admit",
    "approve",
    "block",
    "edit",
    "import_roster",
    "record_rule",
    "reject",
    "remove_from_collection",
    "reopen",
    "revoke",
    "roll_back",
    "snooze",
    "undo",
]
