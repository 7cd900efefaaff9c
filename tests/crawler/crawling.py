"""Crawling without the command line, and reading what was stored. Each call sees the settings of the moment."""

from sqlmodel import select

from skilldesk.crawler.crawl import crawl_named
from skilldesk.crawler.sources import list_sources
from skilldesk.daily.crawling import crawl_all
from skilldesk.daily.report import RunReport
from skilldesk.judge import rules
from skilldesk.progress import quietly
from skilldesk.store.content import files_of
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Candidate

TOPICS = ["agent-skills"]


def crawl(*names):
    return crawl_named(open_desk(), [str(name) for name in names])


def failure_of(name):
    (failure,) = crawl(name).failed
    return failure.reason


def daily_crawl():
    report = RunReport()
    crawl_all(open_desk(), report, quietly, search=True)
    return report


def sources():
    return {row.source: row for row in list_sources(open_desk().db)}


def candidates():
    with open_desk().db.read() as session:
        return session.exec(select(Candidate).order_by(Candidate.id)).all()


def names():
    return [candidate.name for candidate in candidates()]


def waiting(name):
    (candidate,) = (row for row in candidates() if (row.name, row.state) == (name, "waiting"))
    return candidate


def paths_of(name):
    return [file.path for file in files_of(open_desk().db, waiting(name).digest)]


def rules_of(name):
    candidate = waiting(name)
    findings = rules.examine(files_of(open_desk().db, candidate.digest), candidate)
    return {finding.rule: finding.severity for finding in findings}
