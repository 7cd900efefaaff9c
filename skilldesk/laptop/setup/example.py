"""Routing one request on a connected laptop, to show that it works."""

import math
from dataclasses import dataclass, replace

from skilldesk.home import Home
from skilldesk.installation import HOW_TO_GET_ROUTING, has_routing
from skilldesk.laptop.agents.locations import NOTED_AGENTS
from skilldesk.laptop.hook.caller import Caller
from skilldesk.laptop.state.connection import Connection
from skilldesk.router.entry import Outcome
from skilldesk.settings.routing import RouterSettings
from skilldesk.text.display import one_line
from skilldesk.text.sentences import first_sentence

# How many entries' requests are tried in search of one that is routed outright.
_MOST_TRIED = 5


@dataclass(frozen=True)
class RoutedExample:
    request: str
    outcome: Outcome
    picks: list[str]
    decided_by: str


def routed_example(home: Home, connection: Connection, options: RouterSettings) -> RoutedExample | None:
    """Return None when there is no entry. It builds each agent's index too, so that no prompt waits for that."""
    # A client without routing cannot import it.
    from skilldesk.laptop.hook.responders import ResponderFinder

    offers = ResponderFinder(home, replace(options, decider="local"))
    agents = [agent for agent in connection.agents if agent in NOTED_AGENTS] or connection.agents[:1]
    offer, *_ = [offers.best(Caller(str(home.folder), agent), math.inf) for agent in agents]
    # Indexing may have made files in the home.
    home.make_private()
    entries = sorted(filter(offer.router.policy.suggests, offer.router.entries()), key=lambda entry: not entry.examples)
    example = None
    for entry in entries[:_MOST_TRIED]:
        request = entry.examples[0] if entry.examples else first_sentence(entry.description)
        result = offer.route(request).result
        example = RoutedExample(request, result.outcome, result.picks, result.decided_by)
        if result.outcome == Outcome.RUN:
            break
    return example


def describe_example(example: RoutedExample | None) -> str:
    if not has_routing():
        return f"This client has no routing, so it adds no notes to prompts. {HOW_TO_GET_ROUTING}"
    if not example:
        return "There is nothing to route to yet."
    separator = " or " if example.outcome == Outcome.ASK else ", then "
    picks = one_line(separator.join(example.picks)) or "nothing"
    return f"“{one_line(example.request)}” routes to {picks}, decided on this laptop by {example.decided_by}."
