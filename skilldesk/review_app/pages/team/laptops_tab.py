"""The fleet: who is current, who has gone quiet, and who holds an entry."""

import json
import shlex
import socket
from pathlib import Path

import streamlit as st

from skilldesk.export.address import export_address
from skilldesk.export.connect_line import ConnectLine
from skilldesk.export.key import signing_secret
from skilldesk.fleet.laptops import (
    Holder,
    LaptopRow,
    Possession,
    SyncStatus,
    fleet_in_words,
    forget_laptop,
    list_laptops,
    served_versions,
    spread_of,
)
from skilldesk.laptop.setup.required_plugins import required_plugins
from skilldesk.laptop.sync.team_server import has_token_for
from skilldesk.network.origins import is_loopback
from skilldesk.review_app.address import Link
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, chosen_row, draw, plain, table

_TONES = {
    SyncStatus.CURRENT: "good",
    SyncStatus.QUIET: "warning",
    Possession.GONE: "good",
    Possession.REVOKED: "alarm",
    Possession.COMMITTED: "alarm",
    Possession.UNKNOWN: "warning",
    Possession.EARLIER: "warning",
}


def _tag(word: SyncStatus | Possession) -> Link:
    return Link(word.value, tone=f"tag {_TONES.get(word, '')}")


def tab(viewer: Viewer) -> None:
    desk = viewer.desk
    if laptops := list_laptops(desk.db, desk.settings.fleet):
        with desk.db.read() as session:
            names = sorted({version.name for version, _ in served_versions(session)})
        hint = "Who holds this entry?"
        name = st.selectbox(hint, names, None, plain, "entry", placeholder="Any, revoked ones too", bind="query-params")
        if name:
            _holders(viewer, name)
        else:
            _everyone(viewer, laptops)
    else:
        draw("empty", "No laptop has checked in", "Each appears here once it has synced with this desk's server.")
    _line_to_connect(viewer)
    _policy(viewer)


def _line_to_connect(viewer: Viewer) -> None:
    server = viewer.desk.settings.server
    host = socket.gethostname() if server.host in ("0.0.0.0", "::") else server.host
    in_url = f"[{host}]" if ":" in host else host
    url = server.url or f"http://{in_url}:{server.port}"
    draw("heading", "Connect a laptop")
    draw(
        "soft", "It needs only uv. This installs the client, and then the register for each agent there. It asks first."
    )
    st.code(ConnectLine(signing_secret(viewer.desk.db)).text(url, shlex.quote(url)), None, wrap_lines=True)
    note = "“skilldesk disconnect” undoes it."
    if not server.url and is_loopback(host):
        note += " For now only this machine can reach that address; docs/team.md says how to serve a team."
    draw("soft", note)
    draw("links", [Link("Open the catalogue", f"{url}/")])


def _policy(viewer: Viewer) -> None:
    settings = viewer.desk.settings
    with st.expander("Require the plugins in a managed company"):
        source = export_address(viewer.desk)
        if not source or Path(source).is_absolute():
            draw("soft", "First give the server an https:// address in server.url, or keep an export in a git clone.")
            return
        draw(
            "soft", "These are managed settings for Claude Code. “skilldesk policy --collection NAME” gives a group's."
        )
        required = required_plugins(source, settings.export.name, [], has_token=has_token_for(settings, source))
        st.code(json.dumps(required, indent=2), "json", wrap_lines=True)


def _everyone(viewer: Viewer, laptops: list[LaptopRow]) -> None:
    draw("heading", fleet_in_words(laptops))
    columns: Columns[LaptopRow] = {
        "Laptop": "label",
        "Status": lambda row: _tag(row.status),
        "Last sync": lambda row: viewer.time(row.last_sync),
        "Entries": "entries",
        "Collections": lambda row: ", ".join(row.collections) or "–",
    }
    laptop = chosen_row(laptops, columns, "id", 25)
    forgetting = (lambda: forget_laptop(viewer.desk.db, laptop.id), f"Forgot {laptop.label}, until it syncs again.")
    st.button("Forget the marked laptop", on_click=viewer.change, args=forgetting, disabled=viewer.cannot_decide)


def _holders(viewer: Viewer, name: str) -> None:
    desk = viewer.desk
    spread = spread_of(desk.db, desk.settings.fleet, name)
    tone = "info"
    if spread.revoked_at:
        tone = "alarm" if spread.holding else "good"
    draw("note", spread.in_words(desk.settings.daily.timezone), tone)
    columns: Columns[Holder] = {
        "Laptop": "label",
        "Holds": lambda row: _tag(row.holds),
        "Digest": lambda row: row.digest[:12],
        "Last sync": lambda row: viewer.time(row.last_sync),
        "Picks": "picks",
    }
    if spread.laptops:
        table(spread.laptops, columns)
    draw("soft", "This is what each laptop said at its last sync. One that has opted out is not here.")
