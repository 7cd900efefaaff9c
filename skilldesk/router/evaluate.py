"""Measuring a router on cases, and fitting its thresholds to them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from skilldesk.router.entry import Outcome, Result
from skilldesk.router.query.wording import what_matters
from skilldesk.router.route import ASK_AT, RUN_AT, Router, outcome_of
from skilldesk.skills.reading.row_files import read_rows
from skilldesk.text.words import WORD


@dataclass(frozen=True)
class Case:
    task: str
    expect: list[str]


@dataclass(frozen=True)
class FailedCase:
    task: str
    expect: list[str]
    picks: list[str]
    failure: str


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


def verdict(case: Case, result: Result) -> str:
    """right, wrong, missed or needless. Asking is right when the right entry is among the options."""
    if not case.expect:
        return "needless" if result.outcome == Outcome.RUN else "right"
    if set(result.picks) & set(case.expect):
        return "right"
    return "wrong" if result.outcome == Outcome.RUN else "missed"


def is_own_example(router: Router, case: Case) -> bool:
    """Such a case is bound to pass, so it measures nothing."""
    examples = (text for name in case.expect if (entry := router.entry(name)) for text in entry.examples)
    asked = WORD.findall(case.task.lower())
    return any(WORD.findall(example.lower()) == asked for example in examples)


def unknown_names(router: Router, cases: Sequence[Case]) -> list[str]:
    return sorted({name for case in cases for name in case.expect if not router.entry(name)})


def summarise(routed: Iterable[tuple[Case, Result]]) -> Evaluation:
    pairs = list(routed)
    covered = [(case, result) for case, result in pairs if case.expect]
    uncovered = [(case, result) for case, result in pairs if not case.expect]

    def share(hits: list[bool]) -> float | None:
        return round(sum(hits) / len(hits), 4) if hits else None

    def hit_at(depth: int) -> float | None:
        return share([any(name in case.expect for name, _ in result.candidates[:depth]) for case, result in covered])

    failures = [(case, result) for case, result in pairs if verdict(case, result) != "right"]
    confused = Counter(
        (case.expect[0], result.picks[0]) for case, result in failures if verdict(case, result) == "wrong"
    )
    figures = {
        "cases": len(pairs),
        "covered": len(covered),
        **{f"hit@{depth}": hit_at(depth) for depth in (1, 3, 5)},
        **{name: share([verdict(*pair) == name for pair in covered]) for name in ("right", "wrong", "missed")},
        "needless": share([verdict(*pair) == "needless" for pair in uncovered]),
        "asked": share([result.outcome == Outcome.ASK for _, result in covered]),
        "asked_uncovered": share([result.outcome == Outcome.ASK for _, result in uncovered]),
    }
    return Evaluation(
        figures,
        [FailedCase(case.task, case.expect, result.picks, verdict(case, result)) for case, result in failures],
        [Confusion(*names, times) for names, times in confused.most_common()],
    )


def fit_thresholds(router: Router, cases: Sequence[Case]) -> dict[str, float]:
    """The bars with the best pay-off, and of equally good ones those nearest to the defaults."""
    readings = [(case, router.read(what_matters(case.task))) for case in cases]

    def pay_off(bars: tuple[float, float]) -> tuple[float, float]:
        total = 0.0
        for case, reading in readings:
            right = [match.entry.name in case.expect for match in reading.matches]
            outcome = outcome_of(reading.confidence, len(right), *bars)
            if outcome == "run":
                total += 1 if right[0] else -2
            elif outcome == "ask":
                total += 0.5 if any(right[:3]) else -0.75
        return total, -abs(bars[0] - RUN_AT) - abs(bars[1] - ASK_AT)

    steps = [step / 100 for step in range(20, 100, 5)]
    run_at, ask_at = max(((run, ask) for run in steps for ask in steps), key=pay_off)
    return {"run_at": run_at, "ask_at": ask_at}
