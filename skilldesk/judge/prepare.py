"""What every candidate gets before review, at no cost: findings, a local verdict and its group of copies."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from skilldesk.judge import local, rules, scanners
from skilldesk.judge.meaning.second_reading import likely_to_be_seen, read_again
from skilldesk.judge.rules.broken_references import cycle
from skilldesk.judge.rules.destructive import newly_advised
from skilldesk.progress import Count, Progress, quietly
from skilldesk.queue.copies import assign_groups, sketch_of
from skilldesk.queue.need_states import in_cycle
from skilldesk.queue.scores import LOCAL
from skilldesk.queue.subjects import subjects_of
from skilldesk.queue.target_versions import acts_on
from skilldesk.settings.load import Settings
from skilldesk.skills import frontmatter
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File, main_of
from skilldesk.skills.findings import Finding, alarms_among, gravest_first
from skilldesk.skills.names import slugify
from skilldesk.stack import topics
from skilldesk.store import content
from skilldesk.store.desk import Desk
from skilldesk.store.queue_version import queue_changed
from skilldesk.store.tables import Candidate, Entry, Source, Verdict


@dataclass(frozen=True)
class _Examined:
    seen: Candidate
    findings: list[Finding]
    verdict: Verdict
    sketch: bytes
    subjects: str
    acts_on: str


def _stamp(settings: Settings) -> str:
    scanned_by = hashlib.sha256(json.dumps(settings.judge.scanners).encode()).hexdigest()[:8]
    return f"{rules.VERSION}-{local.RUBRIC}-{topics.VERSION}-{scanned_by}"


def unprepared(desk: Desk, only: Collection[int] | None = None) -> list[int]:
    stamp = _stamp(desk.settings)
    # Two ranges, since SQLite would answer != by reading every row.
    is_due = (col(Candidate.rules) < stamp) | (col(Candidate.rules) > stamp)
    query = select(Candidate.id).where(is_due, ~col(Candidate.pruned))
    with desk.db.read() as session:
        if only is None:
            return sorted(session.exec(query))
        return [
            n
            for some in content.batches([n for n in only if 0 < n < 2**31])
            for n in session.exec(query.where(col(Candidate.id).in_(some)))
        ]


def prepare(desk: Desk, progress: Progress = quietly, only: Collection[int] | None = None) -> int:
    """Returns how many the rules examined. Those in `only` are about to be seen, and so get the second reading."""
    due, done = unprepared(desk, only), 0
    for ids in content.batches(due, 5 if desk.settings.judge.scanners else 200):
        progress(Count("Examining skills", done, len(due)))
        examined = list(_examine(desk, ids))
        with desk.db.write() as session:
            _store(session, examined, _stamp(desk.settings))
        done += len(ids)
    if only is None:
        with desk.db.read() as session:
            only = likely_to_be_seen(session, due)
    read_again(desk, only)
    return done


def _examine(desk: Desk, ids: Sequence[int]) -> Iterator[_Examined]:
    with desk.db.read() as session:
        rows = session.exec(select(Candidate, Source).join(Source).where(col(Candidate.id).in_(ids))).all()
    for candidate, source in rows:
        with desk.db.read() as session:
            files = content.load_revisions(session, [candidate.digest]).get(candidate.digest)
            circular = in_cycle(session, candidate)
            admitted = _admitted_files(session, candidate)
        if files:
            known = ([cycle(circular)] if circular else []) + (newly_advised(admitted, files) if admitted else [])
            yield _examined(desk.settings, candidate, files, source, known)


def _admitted_files(session: Session, update: Candidate) -> list[File]:
    """As they were upstream. None unless another version of its skill is in the register."""
    admitted = select(Candidate.digest).join(Entry).where(Entry.skill_id == update.skill_id, Candidate.id != update.id)
    digest = session.exec(admitted).first()
    return content.load_revisions(session, [digest]).get(digest, []) if digest else []


def _examined(
    settings: Settings, candidate: Candidate, files: list[File], source: Source, known: list[Finding]
) -> _Examined:
    main = main_of(files, candidate.kind)
    document = frontmatter.parse(main.data)
    scanned = scanners.scan(settings.judge.scanners, files, slugify(candidate.name), main.path)
    findings = rules.examine(
        files,
        candidate,
        took_name=source.took_name,
        others=[*known, *(scanned if candidate.kind == Kind.SKILL else ())],
    )
    quality, freshness, details = local.judge_locally(document, findings)
    verdict = Verdict(
        digest=candidate.digest, rubric=local.RUBRIC, model=LOCAL, quality=quality, freshness=freshness, details=details
    )
    subjects = subjects_of(candidate.name, candidate.description, candidate.path, source.location)
    sketch = sketch_of(document.body or document.description)
    return _Examined(candidate, findings, verdict, sketch, subjects.stored(), acts_on(files, subjects))


def _store(session: Session, examined: list[_Examined], stamp: str) -> None:
    digests = [item.seen.digest for item in examined]
    verdicts = session.exec(select(Verdict).where(col(Verdict.digest).in_(digests)).order_by(col(Verdict.id))).all()
    judged_locally = {verdict.digest for verdict in verdicts if verdict.rubric == local.RUBRIC}
    by_model = {verdict.digest: verdict for verdict in verdicts if verdict.model != LOCAL and not verdict.failure}
    failed = {verdict.digest for verdict in verdicts if verdict.failure} - by_model.keys()
    concerns = defaultdict[str, list[Finding]](list)
    for verdict in verdicts:
        concerns[verdict.digest] += verdict.details.warnings
    ids = [item.seen.id for item in examined]
    current = {row.id: row for row in session.exec(select(Candidate).where(col(Candidate.id).in_(ids)))}
    stored = []
    for item in examined:
        candidate = current.get(item.seen.id)
        # A crawl may have purged it or changed what surrounds it meanwhile.
        if (
            not candidate
            or candidate.pruned
            or (candidate.omitted, candidate.licence, candidate.needs)
            != (item.seen.omitted, item.seen.licence, item.seen.needs)
        ):
            continue
        if candidate.digest not in judged_locally:
            judged_locally.add(candidate.digest)
            session.add(item.verdict)
        verdict = by_model.get(candidate.digest, item.verdict)
        candidate.quality, candidate.freshness = verdict.quality, verdict.freshness
        candidate.judged_by = "" if candidate.digest in failed else verdict.model
        candidate.findings = gravest_first([*item.findings, *concerns[candidate.digest]])
        candidate.rules, candidate.sketch = stamp, item.sketch
        candidate.alarms, candidate.subjects = len(alarms_among(item.findings)), item.subjects
        candidate.acts_on, candidate.read_by = item.acts_on, ""
        stored.append(candidate)
    assign_groups(session, sorted(stored, key=lambda candidate: candidate.id))
    queue_changed(session)
