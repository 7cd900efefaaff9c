"""The files that `connect` writes outside the home: writing each so that it can be put back, and putting it back."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.locations import CLAUDE_CODE, Delivery
from skilldesk.laptop.band.plugin import plugin_files
from skilldesk.laptop.hook.definitions import all_hooks
from skilldesk.laptop.setup.agent_settings import NOTHING, OurSettings, hook_command, rewrite, set_ours, with_ours
from skilldesk.laptop.setup.claude_code import band_folder, own_plugins
from skilldesk.laptop.state.connection import Connection, Written
from skilldesk.laptop.state.record_file import save_connection
from skilldesk.skills.files import sha256


def outdated_band_files(home: Home, connection: Connection) -> dict[Path, bytes]:
    folder = band_folder(home, connection)
    if not folder:
        return {}
    return outdated({folder / file.path: file.data for file in plugin_files(home, connection.program)})


def outdated_settings(home: Home, connection: Connection, file: Path) -> dict[Path, bytes]:
    """`file` is one of the connection's files of hooks."""
    agent = connection.hooks_files[file]
    ours = OurSettings(all_hooks(agent, hook_command(home, connection.program)))
    if agent == CLAUDE_CODE:
        hooks = ours.hooks if connection.claude.hooks == Delivery.FILES else {}
        ours = OurSettings(hooks, plugins=list(own_plugins(home, connection)), marketplace=home.marketplace)
    data = with_ours(file, ours)
    return {file: data} if data else {}


def outdated(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Return those that are not on disk with these bytes."""
    return {path: data for path, data in files.items() if _contents(path) != data}


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def write_reversibly(home: Home, connection: Connection, files: Mapping[Path, bytes]) -> None:
    """Record what each file held, and then overwrite it."""
    for path, data in files.items():
        connection.written[path] = Written(before=_users_own(path, connection), sha256=sha256(data))
    note_new_folders(connection, [path.parent for path in files])
    save_connection(home, connection)
    for path, data in files.items():
        rewrite(path, data)


def _users_own(path: Path, connection: Connection) -> bytes | None:
    """Return what the file would hold had this laptop never been connected."""
    present = _contents(path)
    earlier = connection.written.get(path)
    if not earlier or present is None:
        return present
    if earlier.sha256 != sha256(present) and path in connection.hooks_files:
        # The user has changed their settings since. Their changes stay, without our hook.
        return with_ours(path, NOTHING) or present
    return earlier.before


def note_new_folders(connection: Connection, folders: Iterable[Path]) -> None:
    """Record those that do not exist yet, with any such above them, so that disconnecting removes them."""
    missing = {above for folder in folders for above in (folder, *folder.parents) if not above.exists()}
    connection.made_folders = sorted(missing.union(connection.made_folders))


def put_back(files: Mapping[Path, Written]) -> None:
    for path, written in files.items():
        if written.before is None:
            path.resolve().unlink(missing_ok=True)
        else:
            rewrite(path, written.before)


def put_back_settings(file: Path, written: Written) -> None:
    """If the user has changed them since, only what is ours is taken out."""
    if not file.exists():
        return
    if sha256(file.read_bytes()) == written.sha256:
        put_back({file: written})
    else:
        set_ours(file, NOTHING)
