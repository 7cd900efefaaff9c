"""The fleet: who is current, who has gone quiet, and who holds an entry."""

import json
from functools import partial
from pathlib import Path

import streamlit as st

from skilldesk.export.address import export_address
from skilldesk.fleet.laptops import (
    HoldingLaptop,
    LaptopRow,
    Possession,
    SyncStatus,
    fleet_in_words,
    forget_laptop,
    list_laptops,
    spread_of,
)
from skilldesk.laptop.setup.required_plugins import required_plugins
from skilldesk.laptop.sync.team_server import is_own_server
from skilldesk.registry.entries import served_versions
from skilldesk.review_app.address import Link
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.connecting import draw_line_to_connect
from skilldesk.review_app.widgets.controls import change_button
from skilldesk.review_app.widgets.drawing import Columns, chosen_panel, chosen_row, draw, plain, table
from skilldesk.review_app.widgets.following import follow

_TONES = {
    SyncStatus.CURRENT: "good",
    SyncStatus.QUIET: "warning",
    Possession.GONE: "good",
    Possession.REVOKED: "alarm",
    Possession.COMMITTED: "alarm",
    Possession.UNKNOWN: "warning",
    Possession.FORGOTTEN: "warning",
    Possession.EARLIER: "warning",
}


def _tag(word: SyncStatus | Possession) -> Link:
    return Link(word.value, tone=f"tag {_TONES.get(word, '')}")


def tab(viewer: Viewer) -> None:
    desk = viewer.desk
    follow(viewer, partial(list_laptops, desk.db, desk.settings.fleet))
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
    draw_line_to_connect(viewer)
    _policy(viewer)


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
        required = required_plugins(source, settings.export.name, [], has_token=is_own_server(settings, source))
        st.code(json.dumps(required, indent=2), "json", wrap_lines=True)


def _everyone(viewer: Viewer, laptops: list[LaptopRow]) -> None:
    draw("heading", fleet_in_words(laptops))
    columns: Columns[LaptopRow] = {
        "Laptop": "label",
        "Owner": lambda row: row.token_in_words or "–",
        "Status": lambda row: _tag(row.status),
        "Last sync": lambda row: viewer.time(row.last_sync),
        "Agents": lambda row: ", ".join(row.agents) or "–",
        "Client": lambda row: row.client_version or "–",
        "Entries": "entries",
        "Collections": lambda row: ", ".join(row.collections) or "–",
    }
    if laptop := chosen_row(laptops, columns, "id", 25):
        forget = partial(forget_laptop, viewer.desk.db, laptop.id)
        with chosen_panel():
            change_button(viewer, "Forget the marked laptop", forget, f"Forgot {laptop.label}, until it syncs again.")


def _holders(viewer: Viewer, name: str) -> None:
    desk = viewer.desk
    spread = spread_of(desk.db, desk.settings.fleet, name)
    tone = "info"
    if spread.revoked_at:
        tone = "alarm" if spread.holding else "good"
    draw("note", spread.in_words(desk.settings.daily.timezone), tone)
    columns: Columns[HoldingLaptop] = {
        "Laptop": "label",
        "Owner": lambda row: row.token_in_words or "–",
        "Holds": lambda row: _tag(row.holds),
        "Digest": lambda row: row.digest[:12],
        "Last sync": lambda row: viewer.time(row.last_sync),
        "Picks": "picks",
    }
    if spread.laptops:
        table(spread.laptops, columns)
    draw("soft", "This is what each laptop said at its last sync. One that has opted out is not here.")
