"""Groups with their contenders and the skills that are right for them, to try any weights on quickly."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache

from sqlmodel import select

from benchmarks.common import CASES, corpus, fresh_home, rows, scratch, skilldesk
from benchmarks.data import APPLICATIONS, CORPUS_TIME, DATA, POOL, data_path
from skilldesk.profile.stored import Profile, Project
from skilldesk.queue.rows import summaries
from skilldesk.shortlist.priority import Ranker
from skilldesk.shortlist.spread import ListSoFar
from skilldesk.skills.subjects import repository_in
from skilldesk.stack.project import read_folder
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Source
from skilldesk.store.vocabulary import SourceKind
from tests.support import write
from training.adoption import RECORDS, installs_of, owner_of, profile_of, table_of

FOLDS = 5
SIZE = 25


@dataclass
class Case:
    name: str
    # Each as OWNER/NAME:SKILL, in lower case.
    right: set
    fronts: dict
    keys: dict
    is_same_job: object
    fold: int = 0

    def listed(self, weights):
        spread = ListSoFar(weights, SIZE, 3, self.is_same_job)
        return {self.keys[contender.row.id] for _, contender in spread.fill(self.fronts)}


def pool_folders():
    """The same dates however they were fetched."""
    folders = [data_path(f"pool/{name}") for name in POOL["whole"]]
    folders += [data_path(f"corpus/repos/{name}") for name in POOL["from_the_corpus"]]
    for path in (path for folder in folders for path in folder.rglob("*") if not path.is_symlink()):
        os.utime(path, (CORPUS_TIME, CORPUS_TIME))
    return folders


def crawled(name, folders, **variables):
    """Returns a home that is kept between runs, since examining the pool takes minutes. Delete it to start afresh."""
    home = DATA / "desks" / name
    fresh_home(SKILLDESK_HOME=str(home), **variables)
    if not home.exists():
        skilldesk("crawl", *folders())
    skilldesk("queue")
    return home


def key_of(location, name):
    return f"{repository_in(location)}:{name.lower()}"


def fold_of(record):
    return hashlib.sha256(owner_of(record).encode()).digest()[-1] % FOLDS


def project_in(folder):
    stack = read_folder(folder)
    details = {"uses": stack.uses, "packages": stack.packages, "source_files": stack.source_files}
    return Project(SourceKind.FOLDER, str(folder), folder.name, **details)


class Cases:
    def __init__(self, desk, session):
        self.desk = desk
        self.session = session
        locations = dict(session.exec(select(Source.id, Source.location)).all())
        self.keys = {row.id: key_of(locations[row.source_id], row.name) for row in summaries(session)}
        self.first = Ranker(desk, session)
        self.is_same_job = cache(self.first.meanings.is_same_job)

    def case(self, name, right, profile, adoption=None):
        ranker = Ranker(self.desk, self.session, profile, adoption)
        ranker.waiting = self.first.waiting
        ranker.meanings = self.first.meanings
        right = {key.lower() for key in right}.intersection(self.keys.values())
        return Case(name, right, ranker.fronts(list(ranker.groups), SIZE), self.keys, self.is_same_job)


def real_cases():
    """Returns the projects that installed from the pool, each under counts that lack its fold; and the applications."""
    crawled("pool", pool_folders)
    desk = open_desk()
    records = rows(RECORDS)
    tables = [table_of([record for record in records if fold_of(record) != fold]) for fold in range(FOLDS)]
    projects = []
    with desk.db.read() as session:
        cases = Cases(desk, session)
        for record in records:
            if installs_of(record).intersection(cases.keys.values()):
                fold = fold_of(record)
                projects.append(cases.case(record["repository"], installs_of(record), profile_of(record), tables[fold]))
                projects[-1].fold = fold
        applications = [
            cases.case(name, listed["worth"], Profile([project_in(data_path(f"applications/{name}"))]))
            for name, listed in APPLICATIONS.items()
            if not listed["held_out"]
        ]
    return projects, applications


def invented_cases():
    """The teams that are not named untuned, over the corpus. Only they show work outside software."""
    crawled("corpus", lambda: sorted(corpus().glob("*/*")))
    desk = open_desk()
    teams = []
    with desk.db.read() as session:
        cases = Cases(desk, session)
        for file in sorted((CASES / "teams").glob("*.json")):
            if not file.stem.startswith("untuned"):
                team = json.loads(file.read_text("utf-8"))
                projects = [project_in(write(scratch() / name, files)) for name, files in team["repositories"].items()]
                teams.append(cases.case(file.stem, team["own"] + team["general"], Profile(projects, team["sentences"])))
    return teams
