"""What the register is worth: picks, tokens and the judge's spend."""

from collections.abc import Mapping, Sequence
from datetime import date

import streamlit as st

from skilldesk.fleet.insights import EntryPicks, Insights, insights
from skilldesk.fleet.usage import DAYS_KEPT
from skilldesk.queue.missed import WouldServe
from skilldesk.review_app.address import Fact, Link, to
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, draw, plain, table
from skilldesk.text.display import counted

_MOST_PLOTTED = 7


def tab(viewer: Viewer) -> None:
    found = insights(viewer.desk)
    left, right = st.columns([3, 2], gap="large")
    with left:
        _picks(found)
        if found.trials:
            draw("heading", "Trials")
            table(found.trials, {"Skill": "name", "Result": "in_words"}, 5)
    with right:
        draw("heading", "Tokens that each collection adds to every prompt")
        draw("bars", {cost.collection or "All": cost.tokens for cost in found.prompt_tokens})
        draw("heading", f"The judge's spend: ${sum(found.judge_usd_by_week):,.2f} in {len(found.weeks)} weeks")
        if any(found.judge_usd_by_week):
            _weekly_bars(found.weeks, {"Spend": found.judge_usd_by_week}, "US dollars", 180)
        if any(found.decider_usd_by_week):
            draw("soft", found.deciders_in_words)
        if found.requests:
            requests = f"{counted(found.requests, 'request')} in {DAYS_KEPT} days; {found.unmet:,} got no entry."
            unsure = [f"{row.name} is often an unsure pick." for row in found.descriptions_to_improve[:5]]
            draw("bullets", "Routed by this desk", [requests, *unsure])
        if found.would_serve:
            waiting: Columns[WouldServe] = {
                "Waiting candidate": lambda row: Link(row.name, to("Review", candidate=row.id)),
                "Requests that it would have served": "requests",
            }
            table(found.would_serve, waiting, 5)
        if found.unmet_requests:
            table(found.unmet_requests, {"Times": "times", "Unmet request": "request"}, 5)


def _picks(found: Insights) -> None:
    draw("heading", "Picks by week")
    if not found.picks:
        draw("soft", "Nothing has been picked yet. The hook counts picks, and connected laptops report theirs.")
        return
    series = {plain(row.name): row.by_week for row in found.picks[:_MOST_PLOTTED]}
    if others := found.picks[_MOST_PLOTTED:]:
        series["All others"] = [sum(week) for week in zip(*(row.by_week for row in others), strict=True)]
    _weekly_bars(found.weeks, series, "Picks", 260)
    draw("soft", "A pick is the router pointing to an entry. Whether the agent then used it is not known.")
    columns: Columns[EntryPicks] = {
        "Entry": lambda row: Link(row.name, to("Register", entry=row.name)),
        "This week": lambda row: row.by_week[-1],
        "Last week": lambda row: row.by_week[-2],
        f"{len(found.weeks)} weeks": "picks",
    }
    table(found.picks, columns, 10)
    if found.unused:
        draw("facts", [Fact("Never picked", links=[Link(name, to("Register", entry=name)) for name in found.unused])])


def _weekly_bars(weeks: Sequence[date], series: Mapping[str, Sequence[float]], unit: str, height: int) -> None:
    points = [
        {"week": f"{week:%d %b}", "of": name, unit: value}
        for name, values in series.items()
        for week, value in zip(weeks, values, strict=True)
    ]
    legend = {"orient": "top", "columns": 4} if unit == "Picks" else None
    encoding = {
        "x": {"field": "week", "type": "ordinal", "sort": None, "title": "Week from", "axis": {"labelAngle": -45}},
        "y": {"field": unit, "type": "quantitative"},
        "color": {"field": "of", "sort": list(series), "title": None, "legend": legend},
    }
    st.vega_lite_chart(points, {"mark": {"type": "bar", "tooltip": True}, "encoding": encoding}, height=height)
