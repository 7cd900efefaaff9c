"""A run's summary, for the terminal and for a Slack-format webhook."""

from skilldesk.daily.report import RunReport
from skilldesk.queue.scores import LOCAL
from skilldesk.shortlist.today import todays_rows
from skilldesk.store.desk import Desk
from skilldesk.store.vocabulary import RunStatus
from skilldesk.text.display import Json, counted, one_line

_MOST_LINES = 5


def summary(status: RunStatus, report: RunReport) -> list[str]:
    """The first line is enough by itself, since the Runs page and a phone's notification show no more."""
    lines = [_headline(status, report)]
    lines += [f"{failure.source}: {failure.reason}" for failure in report.failed[:_MOST_LINES]]
    lines += [f"Candidate {row.id} is unjudged: {row.reason}" for row in report.judge.unjudged[:_MOST_LINES]]
    lines += [f"The {error.stage} stage failed: {error.reason}" for error in report.errors]
    if report.let_go:
        lines.append(f"Retention let go of {counted(report.let_go, 'old candidate')}.")
    lines += report.trials
    lines += [row.notice for row in report.stale[:_MOST_LINES]]
    if len(report.stale) > _MOST_LINES:
        lines.append("`skilldesk updates` lists the other entries that have gone stale.")
    return lines + report.notices


def _headline(status: RunStatus, report: RunReport) -> str:
    failures = counted(report.failed_count + len(report.errors), "failure")
    counts = f"{report.new:,} new, {report.changed:,} changed, {report.skipped_count:,} skipped, {failures}"
    shortlist = f"{report.shortlist} on today's shortlist"
    judges = [f"{count} by {'the local judge' if name == LOCAL else name}" for name, count in report.scored_by.items()]
    if judges:
        shortlist += f", scored: {', '.join(judges)}"
    return f"Run {status}: {counts}. {shortlist}. {report.judge.in_words}".strip()


def post_summary(desk: Desk, status: RunStatus, report: RunReport) -> str:
    """Returns '' or what went wrong, which never names the address: it is a secret."""
    if not (url := desk.settings.daily.webhook_url):
        return ""
    import httpx

    from skilldesk.network.clients import cause_of, client

    listed = [
        f"{one_line(candidate.name, 60)} (score {candidate.score}{', alarm' if candidate.alarms else ''}): "
        f"{one_line(candidate.description, 120)}"
        for candidate in todays_rows(desk)[:_MOST_LINES]
    ]
    lines = summary(status, report)
    try:
        with client(10) as http:
            code = http.post(url, json=_message(lines + listed)).status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"The webhook could not be reached ({cause_of(error)}). Check daily.webhook_url."
    return "" if code < 300 else f"The webhook answered HTTP {code}. Check daily.webhook_url."


def _message(lines: list[str]) -> Json:
    """Others' text goes only into plain-text blocks, with Slack's three control characters escaped."""
    texts = [_escaped(line) for line in lines]
    blocks: Json = [{"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}} for text in texts]
    return {"text": f"skilldesk: {texts[0]}", "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _escaped(line: str) -> str:
    # Even if every character is escaped, this stays within a block's 3,000.
    return one_line(line, 590).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
