"""Checking an installation, and rebuilding whatever is derived."""

import shlex
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sqlmodel import col, select

from skilldesk.backends.choice import model_label
from skilldesk.errors import SkilldeskError
from skilldesk.export.arrivals import Where, not_arrived
from skilldesk.export.folder import export, head_in, holds_our_export, is_followed
from skilldesk.export.tracking import exports_here
from skilldesk.health import retention
from skilldesk.judge.prepare import prepare
from skilldesk.laptop.setup.health_check import Check
from skilldesk.laptop.sync.team_server import TeamServer
from skilldesk.laptop.sync.tokens import login_for
from skilldesk.progress import Progress
from skilldesk.registry import publish
from skilldesk.registry.alarms import unaccepted_secrets
from skilldesk.registry.approvals import recorded_rule, rule_in_force, too_few_reviewers, waiting_proposals
from skilldesk.registry.dependencies import unmet_needs
from skilldesk.registry.plan import index_entries
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.published import Published
from skilldesk.router.live import NoIndex
from skilldesk.settings.keys import secret
from skilldesk.skills.files import digest_of_hashes, sha256
from skilldesk.skills.hashes import on_disk
from skilldesk.store import chain, schema
from skilldesk.store.anchors import Anchor, kept_anchor
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Blob, Candidate, Decision, Entry, EntryVersion, RevisionFile
from skilldesk.store.vocabulary import State
from skilldesk.text.display import counted
from skilldesk.text.embedder import fetch_model, load_embedder, model_folder

_RESTORE = "Restore a backup into a new home with `skilldesk restore`."


def examine(desk: Desk, progress: Progress) -> list[Check]:
    """Run every step. One that raises counts as a failed check, and the others still run."""
    checks: list[Check] = []
    for step in _STEPS:
        name = step.__name__.lstrip("_")
        progress(f"Checking {name}")
        try:
            checks += step(desk)
        except (SkilldeskError, OSError) as error:
            checks.append(Check(name, "failed", str(error)))
    return checks


def _git(_: Desk) -> Iterator[Check]:
    if path := shutil.which("git"):
        yield Check("git", "ok", path)
    else:
        yield Check("git", "failed", "It is not on the PATH.", "Install git.")


def _keys(desk: Desk) -> Iterator[Check]:
    judge = desk.settings.judge
    decider = desk.settings.router.decider
    # What each key's absence means.
    effects = defaultdict(list, GITHUB_TOKEN=["GitHub's limits are low and code search is off"])
    if judge.backend == "anthropic":
        effects["ANTHROPIC_API_KEY"].append("no model reads the skills")
    else:
        yield Check("judge", "ok", f"{model_label(judge)} judges. `doctor --live` tries it.")
    if decider == "claude":
        effects["ANTHROPIC_API_KEY"].append("Claude cannot decide")
    if decider.startswith("jev"):
        effects["TYPESAFE_API_KEY"].append("Jev cannot decide")
    for name, own in effects.items():
        if secret(name):
            yield Check(name, "ok", "Set. `doctor --live` tries it.")
        else:
            yield Check(name, "note", f"Not set, so {' and '.join(own)}.", "Set it in the environment.")


def _settings(desk: Desk) -> Iterator[Check]:
    judge = desk.settings.judge
    if judge.rubric and not judge.rubric.is_file():
        yield Check("rubric", "failed", f"There is no file at {judge.rubric}.", "Correct judge.rubric.")
    for name, command in judge.scanners.items():
        if not (command and shutil.which(command[0])):
            yield Check(name, "failed", "This scanner is not on the PATH.", f"Correct judge.scanners.{name}.")
    if team := desk.settings.router.server_url:
        try:
            TeamServer(team.rstrip("/"), login_for(desk.home, team)).get("entries")
            yield Check("server", "ok", f"{team} answers.")
        except SkilldeskError as error:
            yield Check("server", "failed", str(error), "Check router.server_url.")


def _model(desk: Desk) -> Iterator[Check]:
    options = desk.settings.router
    if load_embedder(options):
        yield Check("model", "ok", options.model)
        return
    try:
        fetch_model(options, again=model_folder(options) is not None)
    except SkilldeskError as error:
        yield Check("model", "note", str(error))
        return
    if load_embedder(options):
        yield Check("model", "repaired", f"Fetched {options.model}.")
    else:
        yield Check("model", "failed", f"{options.model} does not load.", "Check router.model and router.model_file.")


def _schema(desk: Desk) -> Iterator[Check]:
    with desk.db.read() as session:
        state = "ok" if desk.db.is_postgres else session.connection().exec_driver_sql("PRAGMA quick_check(1)").scalar()
    if state == "ok":
        yield Check("schema", "ok", f"Format {schema.stored_format(desk.db.engine)} on {desk.db.engine.dialect.name}.")
    else:
        yield Check("schema", "failed", f"The database file is damaged: {state}", _RESTORE)


def _retention(desk: Desk) -> Iterator[Check]:
    with desk.db.read() as session:
        if not retention.is_on(session, desk.settings.retention):
            yield Check("retention", "note", "It is off, so the queue only grows.", "Set retention.enabled = true.")


def _hashes(desk: Desk) -> Iterator[Check]:
    with desk.db.read() as session:
        blobs = session.exec(select(Blob.sha256, Blob.compressed).execution_options(yield_per=20))
        files_match = [_is_intact(*blob) for blob in blobs]
        # Every entry is listed, so that one which has lost all its files is noticed.
        revisions: dict[str, list[tuple[str, bool, str]]] = {}
        for digest in session.exec(select(Entry.digest)):
            revisions[digest] = []
        rows = select(RevisionFile.digest, RevisionFile.path, RevisionFile.executable, RevisionFile.sha256)
        for digest, path, executable, content_hash in session.exec(rows):
            revisions.setdefault(digest, []).append((path, executable, content_hash))
    revisions_match = [digest_of_hashes(files) == digest for digest, files in revisions.items()]
    if damaged := (files_match + revisions_match).count(False):
        yield Check("hashes", "failed", f"{damaged:,} stored files or revisions do not match their hashes.", _RESTORE)
    else:
        yield Check("hashes", "ok", f"{counted(len(files_match), 'stored file')} checked.")


def _is_intact(content_hash: str, compressed: bytes) -> bool:
    try:
        return sha256(zlib.decompress(compressed)) == content_hash
    except zlib.error:
        return False


def _register(desk: Desk) -> Iterator[Check]:
    """Replay the decisions, which must give the register as it is stored."""
    replayed: dict[str, EntryVersion | None] = {}
    with desk.db.read() as session:
        for changes in session.exec(select(Decision.entries).order_by(col(Decision.sequence))):
            replayed |= {name: after for name, (_, after) in changes.items()}
        stored = {entry.name: EntryVersion.of(entry) for entry in session.exec(select(Entry))}
        admitted = set(session.exec(select(Candidate.id).where(Candidate.state == State.ADMITTED)))
    served = {entry.candidate_id for entry in stored.values()}
    wrong = [name for name in sorted(replayed.keys() | stored.keys()) if replayed.get(name) != stored.get(name)]
    wrong += [f"candidate {number}" for number in sorted(admitted ^ served)]
    if wrong:
        yield Check("register", "failed", f"It differs from the decisions at {', '.join(wrong[:10])}.", _RESTORE)
    else:
        yield Check("register", "ok", f"{counted(len(stored), 'entry', 'entries')}, as the decisions say.")


def _history(desk: Desk) -> Iterator[Check]:
    """The chain shows a changed decision. Only a link that was kept elsewhere shows that the chain was made again."""
    anchors = {desk.home.anchor: kept_anchor(desk.home)}
    for folder in exports_here(desk):
        if (head := head_in(folder)) and holds_our_export(desk, folder):
            anchors[folder] = Anchor(sequence=head.sequence, link=head.anchor)
    with desk.db.read() as session:
        broken = chain.first_break(session.connection())
        lost = {place: anchor for place, anchor in anchors.items() if not anchor.holds(session)}
    if broken is not None:
        yield Check("history", "failed", f"Decision {broken} was changed, removed or added by hand.", _RESTORE)
    for place, anchor in lost.items():
        detail = f"The decisions up to {anchor.sequence} are not those that {place} recorded."
        yield Check("history", "failed", detail, f"If you replaced the database yourself, delete {desk.home.anchor}.")
    if broken is None and not lost:
        yield Check("history", "ok", "No decision has been changed since it was made.")


def _approval(desk: Desk) -> Iterator[Check]:
    with desk.db.read() as session:
        rule = rule_in_force(session, desk.settings.approval)
        waiting = counted(len(waiting_proposals(session)), "proposal")
        shortage = too_few_reviewers(session, desk.settings)
        is_recorded = recorded_rule(session) != "never"
    if rule != "never" and not (is_recorded or desk.settings.signin.metadata_url):
        detail = "A second approver must sign in, and there is no sign-in, so nothing can be approved."
        yield Check("approval", "failed", detail, "Fill in [signin], or take approval.second out.")
    elif is_recorded and not desk.settings.signin.metadata_url:
        detail = f"The database has approval.second as “{rule}”, with {waiting} waiting. There is no sign-in here."
        yield Check("approval", "note", detail, "Approve, or change the rule, where `up` runs with [signin].")
    elif shortage:
        yield Check("approval", "failed", shortage)
    elif rule != "never":
        yield Check("approval", "ok", f"approval.second is “{rule}”, with {waiting} waiting.")


def _secrets(desk: Desk) -> Iterator[Check]:
    """The rules may find more than they did when an entry was admitted."""
    with desk.db.read() as session:
        admitted = session.exec(select(Entry.candidate_id)).all()
    prepare(desk, only=admitted)
    for name, file in unaccepted_secrets(desk.db).items():
        fix = f"Rotate it, and revoke the entry. If it is none, run `skilldesk edit {shlex.quote(name)} --reason WHY`."
        yield Check("secret", "failed", f"{name} serves what looks like a secret, in {file}.", fix)


def _needs(desk: Desk) -> Iterator[Check]:
    unmet = unmet_needs(desk.db)
    for need in unmet:
        yield Check("needs", "note", need.sentence, f"`skilldesk admit {need.candidate}`" if need.candidate else "")
    if not unmet:
        yield Check("needs", "ok", "No entry lacks a skill, subagent or file that it requires.")


def _index(desk: Desk) -> Iterator[Check]:
    with desk.db.read() as session:
        entries = index_entries(session)
    folders = {entry.digest: Published(desk.home).files_of(entry.digest) for entry in entries}
    altered = [folder for digest, folder in folders.items() if _digest_on_disk(folder) != digest]
    for folder in altered:
        shutil.rmtree(folder, ignore_errors=True)
    if not altered and _index_holds(desk, entries):
        yield Check("index", "ok", "The index and the approved files match the register.")
    else:
        publish.publish(desk, again=True)
        yield Check("index", "repaired", "The index and the approved files were rebuilt from the register.")


def _digest_on_disk(folder: Path) -> str:
    files = on_disk(folder.parent, folder.name).items()
    return digest_of_hashes((path.partition("/")[2], mode == "755", hashed) for path, (hashed, mode) in files)


def _index_holds(desk: Desk, entries: list[IndexEntry]) -> bool:
    """Whether the index is intact and current, has vectors if there is a model, and has exactly these entries."""
    try:
        router = publish.local_router(desk)
        return (
            router.index.is_intact()
            and bool(router.embed) == bool(load_embedder(desk.settings.router))
            and publish.is_current(desk)
            and sorted(router.entries(), key=lambda entry: entry.name) == entries
        )
    except (NoIndex, ValueError):
        return False


def _export(desk: Desk) -> Iterator[Check]:
    for folder, selection in exports_here(desk).items():
        if not is_followed(desk, folder):
            fix = f"Export to it again, or run `skilldesk export --forget {shlex.quote(str(folder))}`."
            yield Check("export", "note", f"{folder} no longer holds this desk's export.", fix)
            continue
        try:
            export(desk, folder, selection)
            yield Check("export", "ok", f"Every file in {folder} is as approved.")
        except (SkilldeskError, OSError) as error:
            yield Check("export", "failed", str(error))


def _revocations(desk: Desk) -> Iterator[Check]:
    for place in not_arrived(desk):
        # A laptop is usually up to an hour behind.
        yield Check("revocation", "note" if place.where == Where.LAPTOPS else "failed", place.detail, place.fix)


_STEPS = (
    _git,
    _keys,
    _settings,
    _model,
    _schema,
    _retention,
    _hashes,
    _register,
    _history,
    _approval,
    _secrets,
    _needs,
    _index,
    _export,
    _revocations,
)
