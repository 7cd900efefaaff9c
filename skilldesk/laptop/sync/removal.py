"""What a laptop does when its team has removed its owner."""

from skilldesk.errors import Removed, TokenRefused
from skilldesk.home import Home
from skilldesk.laptop.state.record_file import changing, read_record
from skilldesk.laptop.sync.check_in import tell_departure
from skilldesk.laptop.sync.synced_folder import uninstall
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.protocol.tokens import removal_in
from skilldesk.text.display import one_line


def act_on_a_notice(home: Home, server: TeamServer, refusal: TokenRefused, *, dry_run: bool) -> None:
    """Raise `Removed` if the refusal is a signed notice. A bare one changes nothing, since any proxy can send that."""
    record = read_record(home)
    known = record.source(server.url)
    # An old token that is still in a shell must not undo a laptop that has a good one.
    notice = one_line(removal_in(refusal.body, known.key, known.token))
    if not notice:
        return
    message = (
        f"{notice} Its skills are removed from this laptop. With a new token, run `skilldesk connect` again. "
        "Otherwise `skilldesk disconnect` undoes the rest."
    )
    if dry_run:
        raise Removed(message)
    emptied = []
    pinned = []
    for first, destination in record.destinations.items():
        is_this_teams = record.source(destination.source).key == known.key
        if is_this_teams and destination.is_pinned:
            # Committing their removal would take them from everyone.
            message += f" The pinned skills in {first} belong to that repository, and are left."
            pinned.append(first)
        elif is_this_teams:
            reports = [uninstall(folder) for folder in destination.folders.values() if folder.is_dir()]
            problems = [line for report in reports for line in report.failed]
            kept = [
                f"Your own files in {row.name} are in {row.path}." for report in reports for row in report.set_aside
            ]
            message = " ".join([message, *problems, *kept])
            if not problems:
                emptied.append(first)
    tell_departure(home, server, emptied, pinned)
    with changing(home) as record:
        # Only the sync that emptied a folder knows where the user's own files went.
        if emptied or not known.removal:
            record.source(server.url).removal = message
        for first in emptied:
            record.give_up(first)
    raise Removed(message)
