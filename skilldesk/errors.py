"""The failures that a user is told of in one line, with no traceback."""


class SkilldeskError(Exception):
    """A failure whose message is one line for the user: the cause, and the fix where there is one."""


class Conflict(SkilldeskError):
    """What a person was deciding on has changed since they saw it."""


class DatabaseFailed(SkilldeskError):
    """The database could not be read or written, which says nothing about what was asked of it."""


class Unreadable(SkilldeskError):
    """A skill cannot be taken in. The message is the reason that it is skipped with."""


class OverLimit(SkilldeskError):
    """Someone has sent more than a setting allows."""


class NotAllowed(SkilldeskError):
    """Someone has asked for what is another's."""


class TokenRefused(SkilldeskError):
    """A server wants a token, or another."""

    def __init__(self, message: str, body: bytes = b"") -> None:
        super().__init__(message)
        self.body = body


class Removed(SkilldeskError):
    """The team has ended this person's access, in a notice that its key has signed."""


class NotArriving(SkilldeskError):
    """A laptop cannot reach or trust its register."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"Revocations are not arriving: {cause}")
