"""The words that are stored. They are in users' databases and JSON, so none may change."""

from enum import StrEnum


class State(StrEnum):
    WAITING = "waiting"
    SNOOZED = "snoozed"
    ADMITTED = "admitted"
    REJECTED = "rejected"
    REVOKED = "revoked"
    SUPERSEDED = "superseded"


class Action(StrEnum):
    ADMIT = "admit"
    IMPORT = "import"
    REJECT = "reject"
    SNOOZE = "snooze"
    REOPEN = "reopen"
    REVOKE = "revoke"
    EDIT = "edit"
    ROLLBACK = "rollback"
    UNDO = "undo"
    BLOCK = "block"
    UNBLOCK = "unblock"
    COLLECTION_ADD = "collection-add"
    COLLECTION_REMOVE = "collection-remove"
    # A decision that waits for a second approver, and has changed nothing.
    PROPOSE = "propose"
    # A change of what needs a second approver. Its name is the new rule.
    APPROVAL_RULE = "approval-rule"


class KnownBy(StrEnum):
    """How it is known who made a decision."""

    SIGN_IN = "signed in"
    LOCAL_ACCOUNT = "local account"
    # The name was whatever the environment said.
    UNVERIFIED = "unverified"


class SourceKind(StrEnum):
    GITHUB = "github"
    GIT = "git"
    FOLDER = "folder"
    IMPORT = "import"


class Standing(StrEnum):
    """Whether a source is crawled, and why."""

    WATCHED = "watched"
    DISCOVERED = "discovered"
    BLOCKED = "blocked"
    REMOVED = "removed"


class SourceResult(StrEnum):
    """How a source's last crawl went."""

    NEW = "new"
    OK = "ok"
    FAILED = "failed"
    EMPTY = "empty"
    GONE = "gone"
    UNAVAILABLE = "unavailable"
    MIRROR = "mirror"


class RunStatus(StrEnum):
    RUNNING = "running"
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class TaskOrigin(StrEnum):
    TEAM = "the team's cases"
    PUBLISHER = "the publisher's evaluations"
    DESCRIPTION = "the description"


class PairResult(StrEnum):
    WIN = "win"
    TIE = "tie"
    LOSS = "loss"


class Conclusion(StrEnum):
    HELPS = "helps"
    HARMS = "harms"
    NO_DIFFERENCE = "no clear difference"
    CANNOT_TELL = "cannot tell"


OPEN_STATES = (State.WAITING, State.SNOOZED)
REFUSED_STATES = (State.REJECTED, State.REVOKED)
