"""The line that connects a laptop, and the way to the catalogue."""

import shlex
import socket

import streamlit as st

from skilldesk.export.connect_line import ConnectLine
from skilldesk.export.key import signing_secret
from skilldesk.export.visits import LINK_SECONDS, SIGN_IN_PATH, pass_for, signed_in_subject
from skilldesk.network.origins import http_address, is_loopback
from skilldesk.review_app.address import Link
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import draw


def draw_line_to_connect(viewer: Viewer) -> None:
    server = viewer.desk.settings.server
    host = socket.gethostname() if server.host in ("0.0.0.0", "::") else server.host
    url = server.url or http_address(host, server.port)
    secret = signing_secret(viewer.desk.db)
    draw("heading", "Connect a laptop")
    draw(
        "soft", "It needs only uv. This installs the client, and then the register for each agent there. It asks first."
    )
    st.code(ConnectLine(secret).text(url, shlex.quote(url)), None, wrap_lines=True)
    note = "“skilldesk disconnect” undoes it."
    if not server.url and is_loopback(host):
        note += " For now only this machine can reach that address; docs/team.md says how to serve a team."
    draw("soft", note)
    path = "/"
    if viewer.person.signed_in:
        with viewer.db.read() as session:
            subject = signed_in_subject(session, viewer.person.name.lower())
        path = f"{SIGN_IN_PATH}?visit={pass_for(subject, secret, LINK_SECONDS)}"
    draw("links", [Link("Open the catalogue", url + path)])
