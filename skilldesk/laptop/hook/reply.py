"""What the hook sends back to an agent."""

from collections.abc import Callable
from typing import NamedTuple

from skilldesk.home import Home


class Reply(NamedTuple):
    """What the hook would send if its time ran out now."""

    # For the model.
    note: str = ""
    # For the person.
    warning: str = ""
    # Only the reply that is sent counts as a pick.
    log: Callable[[], None] | None = None
    # The home whose router is to be started for the next prompt, once this one no longer needs the processor.
    cold_home: Home | None = None


def hook_reply(text: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text}} if text else {}
