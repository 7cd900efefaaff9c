"""The tabs under a candidate's card, each one key away. Only the open one is worked out."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.overview import fact_in_words
from skilldesk.registry.patches import report_on_candidate
from skilldesk.review_app.address import Link, line_address, number_parameter, parameter, to
from skilldesk.review_app.candidate.needs import draw_needs
from skilldesk.review_app.candidate.plugin import draw_plugin
from skilldesk.review_app.candidate.trial import draw_trial
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.diff_view import draw_diff
from skilldesk.review_app.widgets.drawing import Columns, draw, plain, table
from skilldesk.review_app.widgets.editing import edit_and_preview
from skilldesk.review_app.widgets.file_view import draw_files
from skilldesk.review_app.widgets.patch_view import draw_clashes, draw_titled_diff
from skilldesk.skills.diff import difference
from skilldesk.skills.entry import main_file
from skilldesk.skills.facts import SkillFact
from skilldesk.skills.files import File
from skilldesk.store.content import files_of
from skilldesk.store.tables import Decision
from skilldesk.store.vocabulary import OPEN_STATES

_PRUNED = "This version's files are no longer stored: it was superseded or purged."
# Enough of a quotation to find where it starts.
_QUOTED_WORDS = 8


class _View(NamedTuple):
    label: str
    draw: Callable[[Viewer, CandidateDetails], None]


def _views_of(details: CandidateDetails) -> dict[str, _View]:
    """Returns the views by their names in the address."""
    views = {
        "files": _View("Files", _files),
        "findings": _View(f"Findings ({len(details.findings)})", _findings),
        "judge": _View("Judge", _verdict),
        "copies": _View(f"Copies ({len(details.copies[1:])})", _copies),
        "edit": _View("Edit and effects", _edit),
    }
    if details.admitted:
        views["changes"] = _View("Changes", _changes)
    if details.needs:
        views["needs"] = _View(f"Needs ({len(details.needs)})", draw_needs)
    if details.plugin_mates:
        views["plugin"] = _View(f"Plugin ({len(details.plugin_mates)} more)", draw_plugin)
    views["trial"] = _View("Trial", draw_trial)
    return views


def draw_views(viewer: Viewer, details: CandidateDetails) -> None:
    candidate = details.candidate
    views = _views_of(details)
    chosen = parameter("view")
    if chosen not in views:
        chosen = "changes" if details.is_update else "files"
    links = [
        Link(view.label, to("Review", candidate=candidate.id, view=name), str(number), is_current=name == chosen)
        for number, (name, view) in enumerate(views.items(), 1)
    ]
    if address := _next_finding(details):
        links.append(Link("Next finding", address, "N", "apart"))
    draw("tabs", links)
    views[chosen].draw(viewer, details)


def _next_finding(details: CandidateDetails) -> str:
    """Returns the address of the alarm or warning after the line in view, gravest first and round again."""
    serious = [finding for finding in details.findings if finding.is_risk]
    places = list(dict.fromkeys((finding.file, max(finding.line, 1)) for finding in serious))
    if not places:
        return ""
    in_view = (parameter("file"), number_parameter("line"))
    following = places.index(in_view) + 1 if in_view in places else 0
    return line_address(details.candidate.id, *places[following % len(places)])


def _files(viewer: Viewer, details: CandidateDetails) -> None:
    candidate = details.candidate
    if files := files_of(viewer.db, candidate.digest):
        draw_files(files, main_file(candidate.kind), details.findings, partial(line_address, candidate.id))
    else:
        draw("soft", _PRUNED)


def _findings(_: Viewer, details: CandidateDetails) -> None:
    if details.findings:
        draw("findings", details.findings, details.candidate.id)
    else:
        draw("soft", "The rules found nothing. That is not proof that it is safe.")


def _verdict(viewer: Viewer, details: CandidateDetails) -> None:
    number = details.candidate.id
    files = files_of(viewer.db, details.candidate.digest)
    if verdict := details.model_verdict:
        links = {
            criterion.name: quotation_link(number, criterion.quote, criterion.file, files)
            for criterion in verdict.details.criteria
        }
        draw("verdict", verdict, links)
    elif details.unjudged:
        draw("soft", f"It has no verdict. {details.unjudged.capitalize()}")
    else:
        draw("soft", "No model has read it. These facts come from a local reading, which misses many.")
    columns: Columns[SkillFact] = {
        "Fact": "kind",
        "What": fact_in_words,
        "Shown by": "quote",
        "Where": lambda fact: Link(f"{fact.file}:{fact.line}", line_address(number, fact.file, fact.line)),
    }
    table(details.facts, columns)


def quotation_link(candidate_id: int, quotation: str, path: str, files: Sequence[File]) -> Link | None:
    """Links to the line where a quotation starts, however it was wrapped. The file at `path` is searched first."""
    words = quotation.split()[:_QUOTED_WORDS]
    if not words:
        return None
    pattern = re.compile(r"\s++".join(map(re.escape, words)))
    for file in sorted(files, key=lambda file: file.path != path):
        if match := pattern.search(file.text):
            line = match.string.count("\n", 0, match.start()) + 1
            return Link(f"{file.path}:{line}", line_address(candidate_id, file.path, line))
    return None


def _copies(viewer: Viewer, details: CandidateDetails) -> None:
    candidate = details.candidate
    if details.copies:
        draw("copies", details)
    else:
        draw("soft", "No copy of it has been seen.")
    if details.decisions:
        draw("heading", "Earlier decisions on it and its copies")
        columns: Columns[Decision] = {
            "When": lambda decision: viewer.time(decision.at),
            "Who": "who",
            "What": "action",
            "Candidate": "candidate_id",
            "Why": "reason",
        }
        table(details.decisions[::-1], columns)
    differing = {
        plain(f"{copy.id}: {source} {copy.path}"): copy
        for copy, source in details.copies
        if copy.digest != candidate.digest
    }
    if differing:
        other = differing[st.selectbox("How this one differs from", differing)]
        changes = difference(files_of(viewer.db, other.digest), files_of(viewer.db, candidate.digest))
        draw_diff(changes, f"copy-{candidate.id}-{other.id}")


def _edit(viewer: Viewer, details: CandidateDetails) -> None:
    candidate = details.candidate
    if candidate.state in OPEN_STATES:
        edit_and_preview(viewer, f"candidate-{candidate.id}", details)
    else:
        draw("soft", f"It is {candidate.state}. An admitted entry is edited on the Register page.")


def _changes(viewer: Viewer, details: CandidateDetails) -> None:
    candidate = details.candidate
    files = files_of(viewer.db, candidate.digest)
    if not files or not details.admitted:
        draw("soft", _PRUNED)
        return
    report = report_on_candidate(viewer.desk, candidate)
    if report:
        draw_clashes(report)
    if details.new_findings:
        draw("heading", "New since the admitted version")
        draw("findings", details.new_findings, candidate.id)
    changes = difference(files_of(viewer.db, details.admitted.digest), files)
    draw_titled_diff("What upstream changed", changes, f"update-{candidate.id}")
    if report and not report.clashes:
        draw_titled_diff("The team's change, as it will be served", report.diff, f"patch-{candidate.id}")
