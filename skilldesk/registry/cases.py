"""The team's routing test set, and its figures for each index."""

import zlib
from collections import Counter
from collections.abc import Sequence

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.registry.entries import register_version
from skilldesk.router.entry import Result
from skilldesk.router.evaluate import Case, CaseGrade, is_own_example, summarise, verdict
from skilldesk.router.route import Router
from skilldesk.store.database import Database
from skilldesk.store.tables import Decision, IndexReport, RoutingCase
from skilldesk.text.display import counted, one_line, storable

_REPORTS_SHOWN = 100
_NEWEST_FIRST = select(IndexReport).order_by(col(IndexReport.id).desc())


def stored_cases(db: Database) -> dict[int, Case]:
    with db.read() as session:
        rows = session.exec(select(RoutingCase).order_by(col(RoutingCase.id)))
        return {row.id: Case(row.task, row.expect) for row in rows}


def keep_cases(db: Database, cases: Sequence[Case]) -> None:
    """A task that is there already takes the new expectation."""
    with db.write() as session:
        known = {row.task: row for row in session.exec(select(RoutingCase))}
        for case in cases:
            task = storable(case.task).strip()
            row = known.setdefault(task, RoutingCase(task=task))
            if row.id and row.expect != case.expect:
                _drop_history(session, row)
            row.expect = case.expect
            session.add(row)


def forget_case(db: Database, number: int) -> None:
    with db.write() as session:
        # A larger number would overflow the column.
        row = session.get(RoutingCase, number) if 0 < number < 2**31 else None
        if not row:
            raise SkilldeskError(f"There is no case {number}. `skilldesk cases` lists them.")
        _drop_history(session, row)
        session.delete(row)


def _drop_history(session: Session, case: RoutingCase) -> None:
    """How a case fared under another expectation says nothing of any decision."""
    for report in session.exec(select(IndexReport)).all():
        if case.id in report.passing or case.task in report.broke:
            report.passing = [number for number in report.passing if number != case.id]
            report.broke = [task for task in report.broke if task != case.task]


def follow_renames(session: Session, decision: Decision) -> None:
    old_names = {before.skill_id: before.name for before, _ in decision.entries.values() if before}
    for _, after in decision.entries.values():
        if after and old_names.get(after.skill_id, after.name) != after.name:
            for case in session.exec(select(RoutingCase)).all():
                case.expect = [after.name if name == old_names[after.skill_id] else name for name in case.expect]


def current_reports(db: Database, router: Router) -> list[IndexReport]:
    """Returns the last reports, oldest first. The newest is of the register and the cases as they are now."""
    with db.read() as session:
        sequence, _ = register_version(session)
        newest = session.exec(_NEWEST_FIRST.limit(1)).first()
    if not newest or (newest.sequence, newest.figures.get("of")) != (sequence, _checksum(stored_cases(db))):
        record_figures(db, router)
    with db.read() as session:
        return list(session.exec(_NEWEST_FIRST.limit(_REPORTS_SHOWN)))[::-1]


def still_broken(history: Sequence[IndexReport], cases: dict[int, Case]) -> dict[int, list[str]]:
    """Returns the tasks that fail now, under the number of the decision that last broke them."""
    failing = {case.task for number, case in cases.items() if number not in history[-1].passing}
    broken_by = {}
    for report in history:
        for task in report.broke:
            if task in failing:
                broken_by[task] = int(report.figures.get("blamed") or report.sequence)
    tasks: dict[int, list[str]] = {decision: [] for decision in sorted(broken_by.values())}
    for task, decision in broken_by.items():
        tasks[decision].append(task)
    return tasks


def _checksum(cases: dict[int, Case]) -> int:
    return zlib.crc32(ascii([(number, case.task, case.expect) for number, case in cases.items()]).encode())


def _to_blame(session: Session, first: int, last: int, broken: Sequence[tuple[Case, Result]]) -> Decision:
    """Of the decisions that one rebuild took in, returns the newest that touches most of the cases that broke."""
    number = col(Decision.sequence)
    decisions = session.exec(select(Decision).where(number.between(first, last)).order_by(number.desc()))
    involved = Counter(name for case, result in broken for name in {*case.expect, *result.picks})
    return max(decisions, key=lambda decision: sum(involved[name] for name in decision.entries))


def record_figures(db: Database, router: Router) -> list[str]:
    """Measures the index on the team's cases, and says which decision broke any that passed before."""
    cases = stored_cases(db)
    if not cases:
        return []
    with db.read() as session:
        sequence, _ = register_version(session)
    routed = {number: (case, router.route(case.task)) for number, case in cases.items()}
    figures = summarise((case, result) for case, result in routed.values() if not is_own_example(router, case)).figures
    failing = {number: pair for number, pair in routed.items() if verdict(*pair) != CaseGrade.RIGHT}
    with db.write() as session:
        before = session.exec(_NEWEST_FIRST.where(IndexReport.sequence < sequence).limit(1)).first()
        broken = [failing[number] for number in before.passing if number in failing] if before else []
        decision = _to_blame(session, before.sequence + 1, sequence, broken) if before and broken else None
        report = session.exec(select(IndexReport).where(IndexReport.sequence == sequence)).first()
        report = report or IndexReport(sequence=sequence)
        report.figures = figures | {"blamed": decision.sequence if decision else None, "of": _checksum(cases)}
        report.passing = sorted(cases.keys() - failing.keys())
        report.broke = [case.task for case, _ in broken]
        session.add(report)
    if not decision:
        return []
    tasks = "; ".join(f"“{one_line(case.task, 80)}”" for case, _ in broken[:5])
    culprit = f"Decision {decision.sequence} ({decision.action} {decision.name})"
    return [f"{culprit} broke {counted(len(broken), 'test case')}: {tasks}."]
