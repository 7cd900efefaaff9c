"""The waiting skills of a candidate's plugin, which can be admitted or rejected as a set."""

import streamlit as st

from skilldesk.judge.prepare import prepare
from skilldesk.queue.details import CandidateDetails, get_candidate
from skilldesk.queue.plugins import plugin_name
from skilldesk.review_app.address import candidate_link
from skilldesk.review_app.dialogs.batches import admit_plugin_dialog, reject_plugin_dialog
from skilldesk.review_app.dialogs.dialog import decision_button
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, table
from skilldesk.store.tables import Candidate
from skilldesk.store.vocabulary import OPEN_STATES
from skilldesk.text.display import one_line


def draw_plugin(viewer: Viewer, details: CandidateDetails) -> None:
    mates = [mate.id for mate in details.plugin_mates]
    prepare(viewer.desk, only=mates)
    # Read again, since they may only now have their findings and scores.
    with viewer.db.read() as session:
        everyone = [get_candidate(session, number) for number in [details.candidate.id, *mates]]
    members = [member for member in everyone if member.state in OPEN_STATES]
    plugin = plugin_name(details.candidate, details.source)
    with st.container(horizontal=True):
        decision_button(viewer, "Admit the set", admit_plugin_dialog(viewer, plugin, members))
        decision_button(viewer, "Reject the set", reject_plugin_dialog(viewer, plugin, members))
    columns: Columns[Candidate] = {
        "Name": lambda member: candidate_link(member.name, member.id),
        "Kind": "kind",
        "Score": details.today.model_score,
        "Alarms": lambda member: member.alarms or "",
        "Description": lambda member: one_line(member.description),
    }
    table(members, columns)
