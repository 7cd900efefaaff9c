"""The team's routing test set, and its figures for each index."""

import zlib
from collections import Counter
from collections.abc import Sequence

from sqlmodel import Session, col, select

from skilldesk.errors import SkilldeskError
from skilldesk.registry.entries import register_version
from skilldesk.router.entry import Result
from skilldesk.router.evaluate import Case, is_own_example, summarise, verdict
from skilldesk.router.route import Router
from skilldesk.store.database import Database
from skilldesk.store.tables import Decision, IndexReport, RoutingCase
from skilldesk.text.display import counted, one_line, storable


def stored_cases(db: Database) -> dict[int, Case]:
    with db.read() as session:
        rows = session.exec(select(RoutingCase).order_by(col(RoutingCase.id)))
        return {row.id: Case(row.task, row.expect) for row in rows}


def keep_cases(db: Database, cases: Sequence[Case]) -> None:
    """A task that is there already takes the new expectation."""
    with db.write() as session:
        known = {row.task: row for row in session.exec(select(RoutingCase))}
        for case in cases:
            row = known.setdefault(task := storable(case.task).strip(), RoutingCase(task=task))
            if row.id and row.expect != case.expect:
                _drop_history(session, row)
            row.expect = case.expect
            session.add(row)


def forget_case(db: Database, number: int) -> None:
    with db.write() as session:
        if not (0 < number < 2**31 and (row := session.get(RoutingCase, number))):
            raise SkilldeskError(f"There is no case {number}. `skilldesk cases` lists them.")
        _drop_history(session, row)
        session.delete(row)


def _drop_history(session: Session, case: RoutingCase) -> None:
    """How it fared under another expectation says nothing of any decision."""
    for report in session.exec(select(IndexReport)).all():
        if case.id in report.passing or case.task in report.broke:
            report.passing = [number for number in report.passing if number != case.id]
            report.broke = [task for task in report.broke if task != case.task]


def follow_renames(session: Session, decision: Decision) -> None:
    old = {before.skill_id: before.name for before, _ in decision.entries.values() if before}
    for _, after in decision.entries.values():
        if after and (was := old.get(after.skill_id, after.name)) != after.name:
            for case in session.exec(select(RoutingCase)).all():
                case.expect = [after.name if name == was else name for name in case.expect]


def reports(db: Database, last: int = 100) -> list[IndexReport]:
    with db.read() as session:
        return list(session.exec(select(IndexReport).order_by(col(IndexReport.id).desc()).limit(last)))[::-1]


def current_reports(db: Database, router: Router) -> list[IndexReport]:
    """The newest is of the register and the cases as they are now, and is measured here if need be."""
    with db.read() as session:
        sequence, _ = register_version(session)
    newest = next(iter(reports(db, 1)), None)
    if not newest or (newest.sequence, newest.figures.get("of")) != (sequence, _checksum(stored_cases(db))):
        record_figures(db, router)
    return reports(db)


def still_broken(history: Sequence[IndexReport], cases: dict[int, Case]) -> dict[int, list[str]]:
    """The tasks that fail now, under the decision that last broke them."""
    failing = {case.task for number, case in cases.items() if number not in history[-1].passing}
    blamed = {task: int(r.figures.get("blamed") or r.sequence) for r in history for task in r.broke if task in failing}
    return {decision: [task for task in blamed if blamed[task] == decision] for decision in sorted({*blamed.values()})}


def _checksum(cases: dict[int, Case]) -> int:
    return zlib.crc32(ascii([(number, case.task, case.expect) for number, case in cases.items()]).encode())


def _to_blame(session: Session, first: int, last: int, broken: Sequence[tuple[Case, Result]]) -> Decision:
    """Of the decisions that one rebuild took in, the newest that touches most of the cases that broke."""
    number = col(Decision.sequence)
    decisions = session.exec(select(Decision).where(number.between(first, last)).order_by(number.desc()))
    involved = Counter(name for case, result in broken for name in {*case.expect, *result.picks})
    return max(decisions, key=lambda decision: sum(involved[name] for name in decision.entries))


def record_figures(db: Database, router: Router) -> list[str]:
    """Measure the index on the team's cases, and say which decision broke any that passed before."""
    cases = stored_cases(db)
    if not cases:
        return []
    with db.read() as session:
        sequence, _ = register_version(session)
    routed = {number: (case, router.route(case.task)) for number, case in cases.items()}
    figures = summarise(pair for pair in routed.values() if not is_own_example(router, pair[0])).figures
    passing = {number for number, pair in routed.items() if verdict(*pair) == "right"}
    with db.write() as session:
        earlier = select(IndexReport).where(IndexReport.sequence < sequence).order_by(col(IndexReport.id).desc())
        before = session.exec(earlier.limit(1)).first()
        broken = [routed[n] for n in (before.passing if before else []) if n in cases and n not in passing]
        broke = [case.task for case, _ in broken]
        decision = _to_blame(session, before.sequence + 1, sequence, broken) if before and broken else None
        figures |= {"blamed": decision.sequence if decision else None, "of": _checksum(cases)}
        report = session.exec(select(IndexReport).where(IndexReport.sequence == sequence)).first()
        report = report or IndexReport(sequence=sequence)
        report.figures, report.passing, report.broke = figures, sorted(passing), broke
        session.add(report)
    if not decision:
        return []
    tasks = "; ".join(f"“{one_line(task, 80)}”" for task in broke[:5])
    culprit = f"Decision {decision.sequence} ({decision.action} {decision.name})"
    return [f"{culprit} broke {counted(len(broke), 'test case')}: {tasks}."]
