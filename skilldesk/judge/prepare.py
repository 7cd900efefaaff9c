"""What every candidate gets before review, at no cost: findings, a local verdict and its group of copies."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session, col, select

from skilldesk.judge import local, rules, scanners
from skilldesk.judge.local_facts import local_facts
from skilldesk.judge.meaning.second_reading import likely_to_be_seen, read_again
from skilldesk.judge.patches import examine_served_patches
from skilldesk.judge.rules.broken_references import cycle
from skilldesk.judge.rules.destructive import newly_advised
from skilldesk.judge.stamp import rules_stamp
from skilldesk.judge.standing import apply_verdicts
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.copies.grouping import assign_groups, sketch_of
from skilldesk.queue.need_states import in_cycle
from skilldesk.queue.scores import LOCAL
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import main_of
from skilldesk.skills.findings import Finding, alarms_among
from skilldesk.skills.names import slugify
from skilldesk.skills.subjects import Subjects, subjects_of
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, Entry, Source, Verdict

# Scanners are slow, so with them less is done between saves.
_BATCH = 200
_BATCH_WITH_SCANNERS = 5


@dataclass(frozen=True)
class _Examined:
    # As it was when it was examined.
    seen: Candidate
    findings: list[Finding]
    verdict: Verdict
    sketch: bytes
    subjects: Subjects


def prepare(desk: Desk, progress: Progress = quietly, only: Collection[int] | None = None) -> int:
    """Returns how many the rules examined. Those in `only` are about to be seen, and so get the second reading."""
    stamp = rules_stamp(desk.settings)
    with desk.db.read() as session:
        due = _unexamined(session, stamp, only)
    done = 0
    for ids in content.batches(due, _BATCH_WITH_SCANNERS if desk.settings.judge.scanners else _BATCH):
        progress(Count("Examining skills", done, len(due)))
        examined = list(_examine(desk, ids))
        with desk.db.write() as session:
            _store(session, examined, stamp)
        done += len(ids)
    if only is None:
        examine_served_patches(desk)
        with desk.db.read() as session:
            only = likely_to_be_seen(session, due)
    read_again(desk, only)
    return done


def _unexamined(session: Session, stamp: str, only: Collection[int] | None) -> list[int]:
    """Returns the candidates whose findings are not those of the rules that the stamp stands for."""
    # Two ranges, since SQLite would answer != by reading every row.
    is_due = (col(Candidate.rules) < stamp) | (col(Candidate.rules) > stamp)
    query = select(Candidate.id).where(is_due, ~col(Candidate.pruned))
    if only is None:
        return sorted(session.exec(query))
    due: list[int] = []
    # A number that a person typed may be too large for the column.
    for ids in content.batches([number for number in only if 0 < number < 2**31]):
        due += session.exec(query.where(col(Candidate.id).in_(ids)))
    return due


def _examine(desk: Desk, ids: Sequence[int]) -> Iterator[_Examined]:
    with desk.db.read() as session:
        rows = session.exec(select(Candidate, Source).join(Source).where(col(Candidate.id).in_(ids))).all()
    for candidate, source in rows:
        with desk.db.read() as session:
            files = content.load_revisions(session, [candidate.digest]).get(candidate.digest)
            circular = in_cycle(session, candidate)
            admitted = _admitted_digest(session, candidate)
        if not files:
            continue
        main = main_of(files, candidate.kind)
        others = []
        if circular:
            others.append(cycle(circular))
        if admitted and (before := content.files_of(desk.db, admitted)):
            others += newly_advised(before, files)
        if candidate.kind == Kind.SKILL:
            others += scanners.scan(desk.settings.judge.scanners, files, slugify(candidate.name), main.path)
        findings = rules.examine(files, candidate, is_own=source.is_own, took_name=source.took_name, others=others)
        document = frontmatter.parse(main.data)
        subjects = subjects_of(candidate.name, candidate.description, candidate.path, source.location)
        verdict = Verdict(digest=candidate.digest, rubric=local.RUBRIC, model=LOCAL)
        verdict.quality, verdict.freshness, details = local.judge_locally(document, findings)
        verdict.details = replace(details, facts=local_facts(main, document, subjects, candidate.needs))
        sketch = sketch_of(document.body or document.description)
        yield _Examined(candidate, findings, verdict, sketch, subjects)


def _admitted_digest(session: Session, update: Candidate) -> str | None:
    """Returns the upstream digest of its skill's version in the register, if that is another."""
    admitted = select(Candidate.digest).join(Entry).where(Entry.skill_id == update.skill_id, Candidate.id != update.id)
    return session.exec(admitted).first()


def _surroundings(candidate: Candidate) -> object:
    """Returns what a crawl can change of a candidate without making a new one."""
    return candidate.omitted, candidate.licence, candidate.needs


def _store(session: Session, examined: list[_Examined], stamp: str) -> None:
    digests = [item.seen.digest for item in examined]
    verdicts = defaultdict(list)
    for verdict in session.exec(select(Verdict).where(col(Verdict.digest).in_(digests)).order_by(col(Verdict.id))):
        verdicts[verdict.digest].append(verdict)
    ids = [item.seen.id for item in examined]
    current = {row.id: row for row in session.exec(select(Candidate).where(col(Candidate.id).in_(ids)))}
    stored = []
    for item in sorted(examined, key=lambda item: item.seen.id):
        candidate = current.get(item.seen.id)
        if not candidate or candidate.pruned or _surroundings(candidate) != _surroundings(item.seen):
            continue
        earlier = verdicts[candidate.digest]
        if all(verdict.rubric != local.RUBRIC for verdict in earlier):
            earlier.append(item.verdict)
            session.add(item.verdict)
        _apply(candidate, item, earlier)
        candidate.rules = stamp
        stored.append(candidate)
    assign_groups(session, stored)
    queue_changed(session)


def _apply(candidate: Candidate, item: _Examined, verdicts: list[Verdict]) -> None:
    candidate.findings = item.findings
    candidate.alarms = len(alarms_among(item.findings))
    candidate.sketch = item.sketch
    candidate.read_by = ""
    apply_verdicts(candidate, item.subjects, verdicts)
