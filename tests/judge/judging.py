"""Judging without the command line. Each call sees the settings of the moment."""

from pathlib import Path

from sqlmodel import select

from skilldesk.daily.run import judge_anywhere
from skilldesk.progress import quietly
from skilldesk.store.desk import open_desk
from skilldesk.store.tables import Verdict
from tests.crawler.crawling import crawl
from tests.support import skill, write

MODEL = "claude-haiku-5-5"


def crawl_one(files=None):
    """Queues the skill `slides`, or a new revision of it."""
    crawl(write(Path("one"), {"SKILL.md": skill("slides")} | (files or {})))


def judge(*, scheduled=False):
    return judge_anywhere(open_desk(), quietly, scheduled=scheduled)


def verdicts():
    """Returns those of models, oldest first."""
    with open_desk().db.read() as session:
        return session.exec(select(Verdict).where(Verdict.model != "local").order_by(Verdict.id)).all()
