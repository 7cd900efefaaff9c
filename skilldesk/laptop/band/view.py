"""What the band shows for a draft, in Claude Code or in a terminal. Whatever draws it only has to lay it out."""

import math
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents.locations import NOTED_AGENTS, root_for
from skilldesk.laptop.band.labels import LABELS
from skilldesk.laptop.band.typeahead import suggest
from skilldesk.laptop.hook.caller import Caller
from skilldesk.laptop.hook.laptop_status import LaptopStatus, read_status
from skilldesk.laptop.hook.note import shown_name
from skilldesk.laptop.hook.project import recent_stack_of
from skilldesk.laptop.hook.responders import ResponderFinder
from skilldesk.router.entry import Answer, Outcome, Result
from skilldesk.router.responder import Responder
from skilldesk.settings.routing import RouterSettings, TypeaheadSettings
from skilldesk.text.display import counted, one_line

_SMALL_MODEL = "Claude Code's small model"
_NONE_OF_THESE = "none-of-these"
_MOST_CHOICES = 8
_METER_BLOCKS = 5
# Between looks at the disk, for keystrokes. A revocation or a sync is seen at once, and a decision always looks.
_RECENT_SECONDS = 10


@dataclass(frozen=True)
class BandRow:
    mark: str
    kind: str
    name: str
    meter: str
    matched: str
    # Empty unless the details are open.
    description: str


@dataclass(frozen=True)
class BandView:
    rows: list[BandRow]
    footer: str
    tally: str
    # Whether a pause should bring a decision.
    routable: bool
    # In the details: the words that matched and the runner-up.
    why: str = ""


@dataclass(frozen=True)
class MultipleChoice:
    """A question for a model that can only choose one of some labels."""

    text: str
    labels: list[str]


@dataclass(frozen=True)
class _Recent:
    responder: Responder
    expires: float
    # Of the folders and files that a revocation or a sync changes.
    file_times: list[int]


class Band:
    def __init__(self, home: Home, routing: RouterSettings, options: TypeaheadSettings) -> None:
        self.home = home
        self.options = options
        self.labels = LABELS[options.language]
        self.responders = ResponderFinder(home, routing)
        self._recent: dict[Caller, _Recent] = {}
        # A sync's last act is to rename its record into place, which changes the folder's time.
        synced = [root / "skills" for root in (*map(root_for, NOTED_AGENTS), self.home.plugin_copy)]
        self._watched = [str(folder) for folder in (home.index, home.index / "withdrawn", home.laptop, *synced)]
        self._status = LaptopStatus()
        self._looking = threading.Lock()
        self._embedding = threading.Lock()

    def responder(self, caller: Caller, *, fresh: bool = False) -> Responder:
        file_times = list(map(_changed_at, self._watched))
        with self._looking:
            recent = self._recent.get(caller)
            if recent and not fresh and recent.file_times == file_times and time.monotonic() <= recent.expires:
                return recent.responder
            responder = self.responders.best(caller, seconds=0)
            self._status = read_status(self.home)
            self._recent[caller] = _Recent(responder, time.monotonic() + _RECENT_SECONDS, file_times)
            lacks_vectors = not responder.register and not responder.router.embed
            if lacks_vectors and self._embedding.acquire(blocking=False):
                threading.Thread(target=self._embed, args=[caller], daemon=True).start()
            return responder

    def _embed(self, caller: Caller) -> None:
        try:
            with suppress(OSError, SkilldeskError):
                self.responders.best(caller, seconds=math.inf)
        finally:
            self._embedding.release()

    def decide(self, caller: Caller, draft: str, context: str = "", seconds: float = math.inf) -> Answer:
        return self.responder(caller, fresh=True).route(draft, context, recent_stack_of(caller.project), seconds)

    def view(self, caller: Caller, draft: str, details: bool, result: Result | None = None) -> BandView:
        router = self.responder(caller).router
        suggestions = suggest(router, draft, self.options, details)
        picks = result.picks if result else []
        mark = "?" if result and result.outcome == Outcome.ASK else "▶"
        rows = [
            BandRow(
                mark if row.name in picks else " ",
                self.labels[row.kind],
                shown_name(router.index.entries[router.index.numbers[row.name]]),
                ("█" * max(1, round(_METER_BLOCKS * row.strength))).ljust(_METER_BLOCKS, "░"),
                ", ".join(row.matched),
                one_line(row.description, 300) if details else "",
            )
            for row in suggestions.led_by(router.entries_named(picks))
        ]
        tally = [
            counted(count, self.labels[kind], self.labels[f"{kind}s"]) for kind, count in suggestions.offered.items()
        ]
        tally = tally or [self.labels["no entries"]]
        if self._status.cut_off:
            tally.append(self.labels["not arriving"])
        footer = suggestions.footer(self.options.language, result)
        why = one_line(result.why, 400) if result and details else ""
        return BandView(rows, footer, " · ".join(tally), suggestions.is_routable, why)

    def multiple_choice(self, caller: Caller, draft: str, local: Result) -> MultipleChoice | None:
        """Returns the question by which Claude Code's small model may overrule the local result."""
        entries = self.responder(caller).router.entries_named(dict(local.candidates[:_MOST_CHOICES]))
        if not entries or local.is_override:
            return None
        choices = "\n".join(f"- {entry.name}: {one_line(entry.description, 300)}" for entry in entries)
        text = f"Which of these should handle the request, if any?\n{choices}\n\nThe request:\n{draft[:4000]}"
        return MultipleChoice(text, [*(entry.name for entry in entries), _NONE_OF_THESE])


def overruled(local: Result, label: str) -> Result:
    """Applies the small model's choice. The local result stands unless the label was one of the choices."""
    if label not in (_NONE_OF_THESE, *dict(local.candidates[:_MOST_CHOICES])):
        return local
    picks = [] if label == _NONE_OF_THESE else [label]
    outcome = Outcome.RUN if picks else Outcome.NONE
    confidence = local.confidence if (outcome, picks) == (local.outcome, local.picks) else 0
    return Result(outcome, picks, confidence, local.candidates, _SMALL_MODEL, "", local.intent)


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns  # noqa: PTH116 (quicker)
    except OSError:
        return 0
