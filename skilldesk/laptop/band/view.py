"""What the band shows for a draft, in Claude Code or in a terminal. Whatever draws it only has to lay it out."""

import math
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import AGENTS
from skilldesk.laptop.band import typeahead
from skilldesk.laptop.hook.laptop_status import Heard, read_heard
from skilldesk.laptop.hook.note import shown_name
from skilldesk.laptop.hook.project import stack_of
from skilldesk.laptop.hook.request import Picked, Workplace
from skilldesk.laptop.hook.routable import Offer, Offers
from skilldesk.router.entry import Outcome, Result
from skilldesk.settings.routing import RouterSettings, TypeaheadSettings
from skilldesk.text.display import one_line

SMALL_MODEL = "Claude Code's small model"
_NONE_OF_THESE = "none-of-these"
_OPTIONS = 8
# Between looks at the disk, for keystrokes. A revocation or a sync is seen at once, and a decision always looks.
_RECENT_SECONDS = 10


@dataclass(frozen=True)
class ShownRow:
    mark: str
    kind: str
    name: str
    meter: str
    matched: str
    # Empty unless the details are open.
    description: str


@dataclass(frozen=True)
class BandView:
    rows: list[ShownRow]
    footer: str
    tally: str
    # Whether a pause should bring a decision.
    routable: bool
    # In the details: the words that matched and the runner-up.
    why: str = ""


@dataclass(frozen=True)
class Ballot:
    """For a model that can only choose one of some labels."""

    text: str
    labels: list[str]


class Bands:
    def __init__(self, home: Home, routing: RouterSettings, options: TypeaheadSettings) -> None:
        self.home, self.options = home, options
        self.offers = Offers(home, routing)
        self._recent: dict[Workplace, tuple[float, list[int], Offer]] = {}
        # A sync's last act is to rename its record into place, which changes the folder's time.
        synced = [agent.root / "skills" for agent in AGENTS.values() if agent.hooks_file]
        self._watched = [str(folder) for folder in (home.index, home.index / "withdrawn", home.laptop, *synced)]
        self._heard = Heard()
        self._looking, self._embedding = threading.Lock(), threading.Lock()

    def offer(self, place: Workplace, *, fresh: bool = False) -> Offer:
        changes = list(map(_changed_at, self._watched))
        with self._looking:
            until, seen, offer = self._recent.get(place, (0, [], None))
            if fresh or not offer or seen != changes or time.monotonic() > until:
                offer = self.offers.best(place, seconds=0)
                self._heard = read_heard(self.home)
                self._recent[place] = time.monotonic() + _RECENT_SECONDS, changes, offer
                if not offer.live and not offer.router.embed and self._embedding.acquire(blocking=False):
                    threading.Thread(target=self._embed, args=[place], daemon=True).start()
        return offer

    def _embed(self, place: Workplace) -> None:
        try:
            with suppress(OSError, SkilldeskError):
                self.offers.best(place, seconds=math.inf)
        finally:
            self._embedding.release()

    def decide(self, place: Workplace, draft: str, context: str = "", seconds: float = math.inf) -> Picked:
        return self.offer(place, fresh=True).route(draft, context, stack_of(place.project), seconds)

    def view(self, place: Workplace, draft: str, details: bool, result: Result | None = None) -> BandView:
        router, language = self.offer(place).router, self.options.language
        band = typeahead.suggest(router, draft, self.options, typeahead.DETAIL_ROWS * details)
        mark = "?" if result and result.outcome == Outcome.ASK else "▶"
        rows = [
            ShownRow(
                mark if result and row.name in result.picks else " ",
                typeahead.LABELS[language][row.kind],
                shown_name(router.index.entries[router.index.numbers[row.name]]),
                row.meter,
                ", ".join(row.matched),
                one_line(row.description, 300) if details else "",
            )
            for row in (typeahead.with_picks(router, band, result) if result else band.rows)
        ]
        footer = typeahead.footer(band.reason or "keywords", result, language)
        why = one_line(result.why, 400) if result and details else ""
        tally = typeahead.tally(band, language)
        if self._heard.cut_off:
            tally += f" · {typeahead.LABELS[language]['not arriving']}"
        return BandView(rows, footer, tally, band.is_routable, why)

    def ballot(self, place: Workplace, draft: str, local: Result) -> Ballot | None:
        router = self.offer(place).router
        entries = [entry for name, _ in local.candidates[:_OPTIONS] if (entry := router.entry(name))]
        if not entries or local.decided_by == "override":
            return None
        options = "\n".join(f"- {entry.name}: {one_line(entry.description, 300)}" for entry in entries)
        text = f"Which of these should handle the request, if any?\n{options}\n\nThe request:\n{draft[:4000]}"
        return Ballot(text, [*(entry.name for entry in entries), _NONE_OF_THESE])


def overruled(local: Result, label: str) -> Result:
    """The local result stands unless the label was on the ballot."""
    if label not in (_NONE_OF_THESE, *dict(local.candidates[:_OPTIONS])):
        return local
    picks = [] if label == _NONE_OF_THESE else [label]
    outcome = Outcome.RUN if picks else Outcome.NONE
    confidence = local.confidence if (outcome, picks) == (local.outcome, local.picks) else 0
    return replace(
        local, outcome=outcome, picks=picks, confidence=confidence, decided_by=SMALL_MODEL, question="", why=""
    )


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns  # noqa: PTH116 (quicker)
    except OSError:
        return 0
