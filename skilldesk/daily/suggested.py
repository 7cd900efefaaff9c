"""Getting suggestions ready for review, without waiting for the day's run."""

from skilldesk.crawler.suggestions import crawl_suggested
from skilldesk.judge.prepare import prepare
from skilldesk.store.desk import Desk


def read_suggestions(desk: Desk) -> None:
    if crawl_suggested(desk):
        prepare(desk)
