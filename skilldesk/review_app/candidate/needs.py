"""What a skill needs, as rows for its card and as a view of its own."""

from skilldesk.queue.details import CandidateDetails
from skilldesk.queue.need_states import NOT_INSTALLED, NeedState, NeedStatus
from skilldesk.queue.plugins import plugin_name
from skilldesk.registry.dependencies import needed_by
from skilldesk.review_app.address import Fact, Link, candidate_link, line_address
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, table
from skilldesk.skills.facts import PRESUPPOSED, of_kinds
from skilldesk.skills.need import NeedKind
from skilldesk.store.database import Database


def need_facts(db: Database, details: CandidateDetails, entry_name: str) -> list[Fact]:
    """`entry_name` is the skill's name in the register, if it is there."""
    candidate = details.candidate

    def chip(state: NeedState, text: str) -> Link:
        return candidate_link(text, candidate.id, "needs", tone="warning" if state.is_unmet else "")

    presupposed = {fact.text.lower() for fact in of_kinds(details.facts, *PRESUPPOSED)}
    required = []
    files = []
    not_installed = []
    for state in details.needs:
        need = state.need
        if need.required and need.is_entry:
            required.append(chip(state, f"{need.name}: {state.words}"))
        if need.kind == NeedKind.FILE:
            files.append(chip(state, f"{need.name}: not carried" if state.is_unmet else need.name))
        if state.supply == NeedStatus.NOT_INSTALLED and need.name.lower() not in presupposed:
            not_installed.append(chip(state, need.label))
    rows = [
        Fact("Requires", links=required),
        Fact("Shared files", links=files),
        Fact("Not installed", NOT_INSTALLED, not_installed),
    ]
    facts = [fact for fact in rows if fact.links]
    if details.plugin_mates and not entry_name:
        plugin = f"{plugin_name(candidate, details.source)}: {len(details.plugin_mates):,} more waiting"
        facts.append(Fact("Plugin", links=[candidate_link(plugin, candidate.id, "plugin")]))
    return facts + [Fact("Depended on", text) for text in needed_by(db, entry_name)]


def draw_needs(_: Viewer, details: CandidateDetails) -> None:
    def place(state: NeedState) -> Link:
        need = state.need
        # What a plugin declares is in a file that the skill does not hold.
        address = "" if need.file == need.path else line_address(details.candidate.id, need.file, need.line)
        return Link(f"{need.file}:{need.line}", address)

    columns: Columns[NeedState] = {
        "Need": lambda state: candidate_link(state.need.name, state.number),
        "Kind": "need.kind",
        "How": "how",
        "State": "words",
        "Where": place,
        "Line": "need.evidence",
    }
    table(details.needs, columns)
