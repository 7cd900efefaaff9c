"""What the register is worth: use, picks, tokens and the judge's spend."""

from collections.abc import Mapping, Sequence
from datetime import date

import streamlit as st

from skilldesk.fleet.insights import EntryPicks, Insights, insights
from skilldesk.fleet.real_use import WHAT_IS_COUNTED, EntryUse, RetirementProposal
from skilldesk.queue.missed import WouldServe
from skilldesk.review_app.address import Fact, candidate_link, entry_link
from skilldesk.review_app.viewer import Viewer
from skilldesk.review_app.widgets.drawing import Columns, draw, plain, table
from skilldesk.text.display import Json

_MOST_PLOTTED = 7
# In each of the short lists.
_MOST_LISTED = 5


def tab(viewer: Viewer) -> None:
    use = insights(viewer.desk)
    left, right = st.columns([3, 2], gap="large")
    with left:
        _draw_use(use)
        _draw_picks(use)
        if use.trials:
            draw("heading", "Trials")
            table(use.trials, {"Skill": "name", "Result": "in_words"}, _MOST_LISTED)
    with right:
        _draw_costs(use)
        _draw_requests(use)


def _draw_use(use: Insights) -> None:
    draw("heading", "Loaded by agents")
    if use.used:
        series = {plain(row.name): row.by_week for row in use.used[:_MOST_PLOTTED]}
        if others := [row.by_week for row in use.used[_MOST_PLOTTED:]]:
            series["All others"] = [sum(week) for week in zip(*others, strict=True)]
        _draw_weeks(use.weeks, series, "Uses", 260, legend={"orient": "top", "columns": 4})
        columns: Columns[EntryUse] = {
            "Entry": lambda row: entry_link(row.name),
            "This week": lambda row: row.by_week[-1],
            f"{len(use.weeks)} weeks": "uses",
            "Laptops": "laptops",
        }
        table(use.used, columns, 10)
    else:
        draw("soft", "No laptop has reported that an agent loaded an entry.")
    draw("soft", WHAT_IS_COUNTED)
    if use.to_retire:
        draw("heading", "Consider retiring")
        proposals: Columns[RetirementProposal] = {"Entry": lambda row: entry_link(row.name), "Why": "in_words"}
        table(use.to_retire, proposals, 10)


def _draw_picks(use: Insights) -> None:
    draw("heading", "The router's picks")
    if not use.picks:
        draw("soft", "Nothing has been picked yet. The hook counts picks, and connected laptops report theirs.")
        return
    columns: Columns[EntryPicks] = {
        "Entry": lambda row: entry_link(row.name),
        "This week": lambda row: row.by_week[-1],
        "Last week": lambda row: row.by_week[-2],
        f"{len(use.weeks)} weeks": "picks",
    }
    table(use.picks, columns, 10)
    if use.unused:
        draw("facts", [Fact("Never picked", links=list(map(entry_link, use.unused)))])


def _draw_costs(use: Insights) -> None:
    draw("heading", "Tokens that each collection adds to every prompt")
    draw("bars", {cost.collection or "All": cost.tokens for cost in use.prompt_tokens})
    draw("heading", f"The judge's spend: ${sum(use.judge_usd_by_week):,.2f} in {len(use.weeks)} weeks")
    if any(use.judge_usd_by_week):
        _draw_weeks(use.weeks, {"Spend": use.judge_usd_by_week}, "US dollars", 180, legend=None)
    if any(use.decider_usd_by_week):
        draw("soft", use.deciders_in_words)


def _draw_requests(use: Insights) -> None:
    if use.requests:
        unsure = [f"{row.name} is often an unsure pick." for row in use.descriptions_to_improve[:_MOST_LISTED]]
        draw("bullets", "Routed by this desk", [use.requests_in_words, *unsure])
    if use.would_serve:
        columns: Columns[WouldServe] = {
            "Waiting candidate": lambda row: candidate_link(row.name, row.id),
            "Requests that it would have served": "requests",
        }
        table(use.would_serve, columns, _MOST_LISTED)
    if use.unmet_requests:
        table(use.unmet_requests, {"Times": "times", "Unmet request": "request"}, _MOST_LISTED)


def _draw_weeks(
    weeks: Sequence[date], series: Mapping[str, Sequence[float]], unit: str, height: int, legend: Json
) -> None:
    points = [
        {"week": f"{week:%d %b}", "of": name, unit: value}
        for name, values in series.items()
        for week, value in zip(weeks, values, strict=True)
    ]
    encoding = {
        "x": {"field": "week", "type": "ordinal", "sort": None, "title": "Week from", "axis": {"labelAngle": -45}},
        "y": {"field": unit, "type": "quantitative"},
        "color": {"field": "of", "sort": list(series), "title": None, "legend": legend},
    }
    st.vega_lite_chart(points, {"mark": {"type": "bar", "tooltip": True}, "encoding": encoding}, height=height)
