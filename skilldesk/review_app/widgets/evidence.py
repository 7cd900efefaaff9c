"""What is one key away from the candidate in view."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from skilldesk.queue.details import CandidateDetails
from skilldesk.review_app.address import Link, asked, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets import editing, needs, trial_view
from skilldesk.review_app.widgets.drawing import draw, plain, table
from skilldesk.review_app.widgets.file_view import draw_diff, draw_files, line_link, next_finding, place_of
from skilldesk.skills.diff import difference
from skilldesk.skills.files import main_file
from skilldesk.store.content import files_of
from skilldesk.store.vocabulary import OPEN_STATES

_PRUNED = "This version's files are no longer stored: it was superseded or purged."


def draw_views(viewer: Viewer, known: CandidateDetails) -> None:
    """Only the open view is worked out; the address names it by its first word. An update opens on its changes."""
    candidate = known.candidate
    views: dict[str, Callable[[Viewer, CandidateDetails], None]] = {
        "Files": _files,
        f"Findings ({len(known.findings)})": _findings,
        "Judge": _judge,
        f"Copies ({max(0, len(known.copies) - 1)})": _copies,
        "Edit and effects": _effects,
    }
    views |= {"Changes": _changes} if known.admitted else {}
    views |= {f"Needs ({len(known.needs)})": needs.needs_view} if known.needs else {}
    views |= {f"Plugin ({len(known.plugin_mates)} more)": needs.plugin_view} if known.plugin_mates else {}
    views["Trial"] = trial_view.view
    labels = {label.split()[0].lower(): label for label in views}
    chosen = labels.get(asked("view"), "Changes" if known.admitted and candidate.state in OPEN_STATES else "Files")
    links = [
        Link(label, to("Review", candidate=candidate.id, view=view), str(number), is_current=label == chosen)
        for number, (view, label) in enumerate(labels.items(), 1)
    ]
    if following := next_finding(candidate.id, known.findings):
        links.append(Link("Next finding", following, "N", "apart"))
    draw("tabs", links)
    with st.container():
        views[chosen](viewer, known)


def _files(viewer: Viewer, known: CandidateDetails) -> None:
    candidate = known.candidate
    if files := files_of(viewer.desk.db, candidate.digest):
        draw_files(files, main_file(candidate.kind), known.findings, partial(line_link, candidate.id))
    else:
        draw("soft", _PRUNED)


def _findings(_: Viewer, known: CandidateDetails) -> None:
    if known.findings:
        draw("findings", known.findings, known.candidate.id)
    else:
        draw("soft", "The rules found nothing. That is not proof that it is safe.")


def _judge(viewer: Viewer, known: CandidateDetails) -> None:
    if known.verdict:
        files = files_of(viewer.desk.db, known.candidate.digest)
        places = {row.name: place_of(row.quote, row.file, files) for row in known.verdict.details.criteria}
        links = {
            name: Link(f"{at[0]}:{at[1]}", line_link(known.candidate.id, *at)) for name, at in places.items() if at
        }
        draw("verdict", known.verdict, links)
    else:
        draw("soft", f"It has no verdict. {known.unjudged.capitalize()}")


def _copies(viewer: Viewer, known: CandidateDetails) -> None:
    candidate = known.candidate
    if known.copies:
        draw("copies", known)
    else:
        draw("soft", "No copy of it has been seen.")
    if known.decisions:
        draw("heading", "Earlier decisions on it and its copies")
        table(
            known.decisions[::-1],
            {
                "When": lambda d: viewer.time(d.at),
                "Who": "who",
                "What": "action",
                "Candidate": "candidate_id",
                "Why": "reason",
            },
        )
    differing = {copy.id: (copy, source) for copy, source in known.copies if copy.digest != candidate.digest}
    if differing:
        labels = {number: plain(f"{number}: {source} {copy.path}") for number, (copy, source) in differing.items()}
        other, _ = differing[st.selectbox("How this one differs from", labels, format_func=labels.__getitem__)]
        changes = difference(files_of(viewer.desk.db, other.digest), files_of(viewer.desk.db, candidate.digest))
        draw_diff(changes, f"copy-{candidate.id}-{other.id}")


def _effects(viewer: Viewer, known: CandidateDetails) -> None:
    candidate = known.candidate
    if candidate.state in OPEN_STATES:
        editing.edit_and_preview(viewer, f"candidate-{candidate.id}", candidate.id, known.verdict)
    else:
        draw("soft", f"It is {candidate.state}. An admitted entry is edited on the Register page.")


def _changes(viewer: Viewer, known: CandidateDetails) -> None:
    files = files_of(viewer.desk.db, known.candidate.digest)
    if not files or not known.admitted:
        return draw("soft", _PRUNED)
    if known.new_findings:
        draw("heading", "New since the admitted version")
        draw("findings", known.new_findings, known.candidate.id)
    else:
        draw("soft", "The rules found nothing new since the admitted version.")
    changes = difference(files_of(viewer.desk.db, known.admitted.digest), files)
    return draw_diff(changes, f"update-{known.candidate.id}")
