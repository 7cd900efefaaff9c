"""Whether a register is the one that this laptop knew."""

from skilldesk.errors import NotArriving
from skilldesk.laptop.state.folder_state import SyncState
from skilldesk.protocol.export_format import REGISTER_FILE, RegisterHead
from skilldesk.protocol.signature import is_signed_by


def check_signature(data: bytes, head: RegisterHead, trusted: str) -> None:
    """With no key trusted yet, the register's own will do."""
    if not head.signature:
        problem = "is not signed, as every export is once `skilldesk export` has written it again"
    elif not is_signed_by(data, head.key):
        problem = "was changed after it was signed"
    elif trusted not in ("", head.key):
        problem = f"is signed by {head.key}, not by {trusted}"
    else:
        return
    raise NotArriving(
        f"{REGISTER_FILE} {problem}. Nothing was changed. If your curator has a new key, ask them what "
        "`skilldesk key` prints, and sync once with `--trust KEY`."
    )


def continues(head: RegisterHead, seen: SyncState) -> bool:
    """Whether it holds every decision that the folder has seen. An older, forked or rewritten one does not."""
    is_same_chain = seen.link in ("", *head.links)
    return head.sequence >= seen.sequence and seen.stamp in ("", *head.history) and is_same_chain
