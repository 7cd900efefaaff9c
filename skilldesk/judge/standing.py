"""Giving a candidate what the verdicts on its content say."""

from collections.abc import Sequence
from dataclasses import replace

from skilldesk.queue.scores import LOCAL
from skilldesk.skills.facts import FactKind, of_kinds
from skilldesk.skills.findings import Finding, gravest_first
from skilldesk.skills.subjects import Subjects
from skilldesk.store.tables import Candidate, Verdict

CONCERN = "judge-concern"
# In points of quality.
_A_STEP = 50


def apply_verdicts(candidate: Candidate, subjects: Subjects, verdicts: Sequence[Verdict]) -> None:
    """`subjects` are those of its name and description, and `verdicts` are oldest first."""
    local = [verdict for verdict in verdicts if verdict.model == LOCAL]
    by_model = [verdict for verdict in verdicts if verdict.model != LOCAL and not verdict.failure]
    if standing := by_model or local:
        candidate.quality = standing[-1].quality
        candidate.freshness = standing[-1].freshness
        candidate.judged_by = standing[-1].model
    if not by_model and any(verdict.failure for verdict in verdicts):
        # A refusal may be about the skill itself, so the local score must not go on vouching for it.
        candidate.judged_by = ""
    # A concern stands until a later verdict speaks of the same line.
    concerns: list[Finding] = []
    for verdict in by_model:
        places = {(warning.file, warning.line) for warning in verdict.details.warnings}
        concerns = [old for old in concerns if (old.file, old.line) not in places] + verdict.details.warnings
    candidate.findings = gravest_first([found for found in candidate.findings if found.rule != CONCERN] + concerns)
    facts = by_model[-1].details.facts if by_model else []
    if of_kinds(facts, FactKind.PRODUCT):
        subjects = subjects.with_facts(facts, are_complete=True)
    elif local:
        subjects = subjects.with_facts([*local[-1].details.facts, *facts], are_complete=False)
    # The local reading takes too many skills for set-up to rank them by it.
    subjects = replace(subjects, is_set_up=bool(of_kinds(facts, FactKind.SET_UP)))
    candidate.subjects = subjects.stored()
    candidate.filed_under = subjects.chief.name if subjects.chief else ""
    candidate.promise = _promise(subjects, candidate.quality or 0)


def _promise(subjects: Subjects, quality: int) -> int:
    """Orders those that are filed together: the maker's first, then those named for the subject, then by quality."""
    points = quality
    if subjects.chief:
        points += _A_STEP * subjects.chief.prominence
    if subjects.made:
        points += 2 * _A_STEP
    return points
