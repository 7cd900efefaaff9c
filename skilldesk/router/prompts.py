"""Telling which of the things typed at an agent are requests."""

import re

from skilldesk.router.entry import Result

# No more of a request is read.
REQUEST_BYTES = 32 * 1024
# What an agent sends itself through the same door as the user's prompts.
_NOT_TYPED = re.compile(
    r"<(?:task-notification|system-reminder|teammate-message|cross-session-message|channel|command-|local-command-"
    r"|bash-|skill>|environment_context|user_instructions|turn_aborted|subagent_notification)"
    r"|\[Request interrupted|# AGENTS\.md instructions|Implement the following plan:"
)
# A shell line, or a one-line memo. A heading with more under it is a request.
_NOT_FOR_THE_MODEL = re.compile(r"!|#(?!#)[^\n]*\Z")
# A path has a second slash.
_COMMAND = re.compile(r"/(?:\w[^\s/]*)?(?:\s|\Z)")
_BY_NAME = re.compile(r"\A\s*\+(?=\w)")


def wants_no_note(prompt: str, source: str = "") -> bool:
    """`source` is who wrote it, where the agent says."""
    text = prompt.strip()
    if not text or source in ("system", "poll_event"):
        return True
    return bool(_NOT_FOR_THE_MODEL.match(text) or _NOT_TYPED.match(text))


def is_command(prompt: str) -> bool:
    """Whether it is a slash command. That is the agent's own business, unless it names an entry."""
    command = _COMMAND.match(prompt.lstrip())
    return command is not None and command[0].strip().lower() != "/tone-down"


def is_request(prompt: str, result: Result) -> bool:
    return not is_command(prompt) or result.is_override


def plus_as_slash(prompt: str) -> str:
    """Agents refuse a slash command that they do not know, so `+NAME` and `+tone-down` stand for the router's."""
    return _BY_NAME.sub("/", prompt)
