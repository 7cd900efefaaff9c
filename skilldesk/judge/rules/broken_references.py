"""What a skill refers to and could not bring along."""

from collections.abc import Iterator, Sequence

from skilldesk.skills.findings import Finding, Severity
from skilldesk.skills.need import Need, NeedKind, Problem


def unmet_in(needs: Sequence[Need]) -> Iterator[Finding]:
    for need in needs:
        if need.problem == Problem.CYCLE:
            yield cycle(need)
        elif need.problem == Problem.MISSING:
            yield Finding("broken-reference", Severity.WARNING, need.file, need.line, need.name)
        elif need.problem:
            yield Finding("not-carried", Severity.WARNING, need.file, need.line, f"{need.name}: {need.problem}")
        elif need.kind in (NeedKind.SKILL, NeedKind.AGENT) and need.required and not need.path:
            yield Finding("missing-need", Severity.WARNING, need.file, need.line, need.name)


def cycle(need: Need) -> Finding:
    return Finding("cycle", Severity.INFO, need.file, need.line, need.name)
