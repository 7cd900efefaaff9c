"""A run's summary, for the terminal and for a Slack-format webhook."""

from skilldesk.daily.report import RunReport
from skilldesk.health.webhook import post
from skilldesk.queue.rows import CandidateRow
from skilldesk.queue.scores import LOCAL
from skilldesk.shortlist.today import todays_rows
from skilldesk.store.desk import Desk
from skilldesk.store.vocabulary import RunStatus
from skilldesk.text.display import counted, one_line

_MOST_LINES = 5


def summary(status: RunStatus, report: RunReport) -> list[str]:
    """The first line is enough by itself, since the Runs page and a phone's notification show no more."""
    lines = [_headline(status, report)]
    lines += [f"{failure.source}: {failure.reason}" for failure in report.failed[:_MOST_LINES]]
    lines += [f"Candidate {row.id} is unjudged: {row.reason}" for row in report.judge.unjudged[:_MOST_LINES]]
    lines += [f"The {error.stage} stage failed: {error.reason}" for error in report.errors]
    lines += backlog_lines(report)
    if report.let_go:
        lines.append(f"Retention let go of {counted(report.let_go, 'old candidate')}.")
    lines += report.trials
    lines += [row.notice for row in report.stale[:_MOST_LINES]]
    if len(report.stale) > _MOST_LINES:
        lines.append("`skilldesk updates` lists the other entries that have gone stale.")
    return lines + report.notices


def backlog_lines(report: RunReport) -> list[str]:
    backlog = report.backlog
    lines = []
    if backlog.waiting:
        age = f"{counted(backlog.oldest_days, 'day')} ago" if backlog.oldest_days else "today"
        unread = counted(backlog.waiting, "unread repository", "unread repositories")
        lines.append(f"The backlog holds {unread}; the oldest was found {age}.")
    if backlog.expired:
        lines.append(f"{counted(backlog.expired, 'repository', 'repositories')} left the backlog unread.")
    if report.unfinished_searches:
        lines.append(f"Only the newest pushes were listed for {', '.join(report.unfinished_searches)}.")
    return lines


def _headline(status: RunStatus, report: RunReport) -> str:
    failures = counted(report.failures, "failure")
    counts = f"{report.new:,} new, {report.changed:,} changed, {report.skipped_count:,} skipped, {failures}"
    if status == RunStatus.INTERRUPTED:
        return f"Run {status}: {report.new:,} new, {report.changed:,} changed. {report.judge.in_words}".strip()
    shortlist = f"{report.shortlist} on today's shortlist"
    judges = [f"{count} by {'the local judge' if name == LOCAL else name}" for name, count in report.scored_by.items()]
    if judges:
        shortlist += f", scored: {', '.join(judges)}"
    return f"Run {status}: {counts}. {shortlist}. {report.judge.in_words}".strip()


def _listed_line(row: CandidateRow) -> str:
    marks = [f"score {row.score}"] if row.is_by_model else []
    if row.alarms:
        marks.append("alarm")
    marked = f" ({', '.join(marks)})" if marks else ""
    return f"{one_line(row.name, 60)}{marked}: {one_line(row.description, 120)}"


def post_summary(desk: Desk, status: RunStatus, report: RunReport) -> str:
    """Returns '' or what went wrong."""
    if not (url := desk.settings.daily.webhook_url):
        return ""
    listed = [_listed_line(row) for row in todays_rows(desk)[:_MOST_LINES]]
    return post(url, summary(status, report) + listed)
