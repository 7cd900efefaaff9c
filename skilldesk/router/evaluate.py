"""Measuring a router on cases, and fitting its thresholds to them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from pathlib import Path

from skilldesk.router.entry import Outcome, Result
from skilldesk.router.route import ASK_AT, RUN_AT, Router, outcome_of
from skilldesk.skills.reading.row_files import read_rows
from skilldesk.text.words import WORD


class CaseGrade(StrEnum):
    RIGHT = "right"
    # It ran another entry than the expected one.
    WRONG = "wrong"
    # It neither ran nor offered the expected entry.
    MISSED = "missed"
    # It ran an entry where none should run.
    NEEDLESS = "needless"


@dataclass(frozen=True)
class Case:
    task: str
    expect: list[str]


@dataclass(frozen=True)
class FailedCase:
    task: str
    expect: list[str]
    picks: list[str]
    failure: CaseGrade


@dataclass(frozen=True)
class Confusion:
    expected: str
    picked: str
    times: int


@dataclass
class Evaluation:
    # Two counts, and shares from 0 to 1 that are None where there is no case to measure one on.
    figures: dict[str, float | None]
    failures: list[FailedCase]
    confused: list[Confusion]


def read_cases(path: Path, most_bytes: int) -> list[Case]:
    cases = []
    for row in read_rows(path, ("task", "expect"), most_bytes):
        if "expect" not in row.values:
            raise row.error('"expect" is missing; use an empty list where nothing should run')
        cases.append(Case(row.text("task", required=True), row.texts("expect", "\n" if row.is_json else ";|,\n")))
    return cases


def verdict(case: Case, result: Result) -> CaseGrade:
    """Asking is right when the right entry is among the options."""
    if not case.expect:
        return CaseGrade.NEEDLESS if result.outcome == Outcome.RUN else CaseGrade.RIGHT
    if set(result.picks) & set(case.expect):
        return CaseGrade.RIGHT
    return CaseGrade.WRONG if result.outcome == Outcome.RUN else CaseGrade.MISSED


def is_own_example(router: Router, case: Case) -> bool:
    """Such a case is bound to pass, so it measures nothing."""
    examples = (text for entry in router.entries_named(case.expect) for text in entry.examples)
    asked = WORD.findall(case.task.lower())
    return any(WORD.findall(example.lower()) == asked for example in examples)


def unknown_names(router: Router, cases: Sequence[Case]) -> list[str]:
    return sorted({name for case in cases for name in case.expect if not router.entry(name)})


def summarise(routed: Iterable[tuple[Case, Result]]) -> Evaluation:
    # How often each thing happened, among the cases that expect an entry and among those that expect none.
    covered: Counter[str] = Counter()
    uncovered: Counter[str] = Counter()
    failures = []
    for case, result in routed:
        judged = verdict(case, result)
        counts = covered if case.expect else uncovered
        counts.update(["cases", judged, result.outcome])
        for depth in (1, 3, 5):
            if any(name in case.expect for name, _ in result.candidates[:depth]):
                counts[f"hit@{depth}"] += 1
        if judged != CaseGrade.RIGHT:
            failures.append(FailedCase(case.task, case.expect, result.picks, judged))

    def share(counts: Counter[str], name: str) -> float | None:
        return round(counts[name] / counts["cases"], 4) if counts else None

    figures = {
        "cases": covered["cases"] + uncovered["cases"],
        "covered": covered["cases"],
        **{name: share(covered, name) for name in ("hit@1", "hit@3", "hit@5", "right", "wrong", "missed")},
        "needless": share(uncovered, CaseGrade.NEEDLESS),
        "asked": share(covered, Outcome.ASK),
        "asked_uncovered": share(uncovered, Outcome.ASK),
    }
    confused = Counter((failed.expect[0], failed.picks[0]) for failed in failures if failed.failure == CaseGrade.WRONG)
    return Evaluation(figures, failures, [Confusion(*names, times) for names, times in confused.most_common()])


def fit_thresholds(router: Router, cases: Sequence[Case]) -> dict[str, float]:
    """Returns the thresholds with the best pay-off, and of equally good ones those nearest to the defaults."""
    readings = [(case, router.read(case.task)) for case in cases]

    def pay_off(thresholds: tuple[float, float]) -> tuple[float, float]:
        run_at, ask_at = thresholds
        total = 0.0
        for case, reading in readings:
            is_right = [match.entry.name in case.expect for match in reading.matches]
            outcome = outcome_of(reading, run_at, ask_at)
            if outcome == Outcome.RUN:
                total += 1 if is_right[0] else -2
            elif outcome == Outcome.ASK:
                total += 0.5 if any(is_right[:2]) else -0.75
        return total, -abs(run_at - RUN_AT) - abs(ask_at - ASK_AT)

    steps = [percent / 100 for percent in range(20, 100, 5)]
    run_at, ask_at = max(product(steps, steps), key=pay_off)
    return {"run_at": run_at, "ask_at": ask_at}
