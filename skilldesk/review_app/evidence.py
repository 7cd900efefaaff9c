"""What is one key away from the candidate in view."""

from collections import Counter
from collections.abc import Callable

import streamlit as st

from skilldesk.judge.rules.files import is_packed
from skilldesk.queue.details import CandidateDetails
from skilldesk.review_app import editing
from skilldesk.review_app.drawing import draw, draw_lines, plain, table
from skilldesk.review_app.viewer import Viewer
from skilldesk.skills.diff import difference
from skilldesk.skills.files import main_file
from skilldesk.skills.findings import Severity
from skilldesk.skills.text import counted
from skilldesk.store.content import files_of
from skilldesk.store.vocabulary import OPEN_STATES

_PRUNED = "This version's files are no longer stored: it was superseded or purged."


def draw_views(viewer: Viewer, known: CandidateDetails) -> None:
    """Only the open view is worked out. An update opens on its changes."""
    candidate = known.candidate
    views: dict[str, Callable[[Viewer, CandidateDetails], None]] = {
        "Files": _files,
        f"Findings ({len(candidate.findings)})": _findings,
        "Judge": _judge,
        f"Copies ({max(0, len(known.copies) - 1)})": _copies,
        "Edit and effects": _effects,
    }
    views |= {"Changes": _changes} if known.admitted else {}
    key = f"view-{candidate.id}"
    chosen = min(
        st.session_state.get(key, len(views) if known.admitted and candidate.state in OPEN_STATES else 1), len(views)
    )
    with st.container(horizontal=True, gap="xsmall", key="views"):
        for number, label in enumerate(views, 1):
            st.button(
                label,
                key=f"open-view-{number}",
                on_click=st.session_state.update,
                args=({key: number},),
                # The dialog has its own use for digits.
                shortcut=None if viewer.is_confirming else str(number),
                type="secondary" if number == chosen else "tertiary",
            )
    with st.container():
        list(views.values())[chosen - 1](viewer, known)


def _files(viewer: Viewer, known: CandidateDetails) -> None:
    candidate = known.candidate
    files = {file.path: file for file in files_of(viewer.desk.db, candidate.digest)}
    if not files:
        return draw("soft", _PRUNED)
    flagged = Counter(finding.file for finding in candidate.findings if finding.severity != Severity.INFO)
    paths = sorted(files, key=lambda path: (path != main_file(candidate.kind), -flagged[path], path))

    def label(path: str) -> str:
        notes = [f"{len(files[path].data):,} bytes", *["executable"] * files[path].executable]
        return f"{plain(path)}  ({', '.join(notes + [counted(flagged[path], 'finding')] * bool(flagged[path]))})"

    path = paths[0]
    if paths[1:]:
        path = st.selectbox(counted(len(paths), "file"), paths, format_func=label, key=f"file-{candidate.id}")
    findings = [finding for finding in candidate.findings if finding.file == path]
    # Whatever the rules read is shown, so a few planted NULs cannot take a script out of sight.
    text = "(binary)" if is_packed(files[path]) else files[path].text
    return draw_lines(text, f"{candidate.id}-{paths.index(path)}", findings)


def _findings(_: Viewer, known: CandidateDetails) -> None:
    if known.candidate.findings:
        draw("findings", known.candidate.findings)
    else:
        draw("soft", "The rules found nothing. That is not proof that it is safe.")


def _judge(_: Viewer, known: CandidateDetails) -> None:
    if known.verdict:
        draw("verdict", known.verdict)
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
        draw_lines(changes, f"copy-{candidate.id}-{other.id}", is_diff=True)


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
        draw("findings", known.new_findings)
    else:
        draw("soft", "The rules found nothing new since the admitted version.")
    changes = difference(files_of(viewer.desk.db, known.admitted.digest), files)
    return draw_lines(changes, f"update-{known.candidate.id}", is_diff=True)
