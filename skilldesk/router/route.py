"""From a request to run, ask or none."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from skilldesk.router import gate
from skilldesk.router.aliases import translated
from skilldesk.router.entry import IndexEntry, Outcome, Result, question
from skilldesk.router.gate import raised
from skilldesk.router.index import Index
from skilldesk.router.intents import FOLLOW_UP, nearest_intent
from skilldesk.router.model import Vectors, load_embedder, model_name, similarities
from skilldesk.router.policy import Policy
from skilldesk.router.rank import Match, Query, Unindexed, matched_words, rank, read_request
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills import words
from skilldesk.skills.text import one_line, storable

RUN_AT, ASK_AT = 0.60, 0.70
_THIRD_OPTION_WITHIN = 3.0
_MOST_ASKS = 4
_NEXT_ASK = re.compile(
    r"(?:[.;?!] ?|,? and |, )(?:then|also|additionally|after that|afterwards|plus)\b,? "
    r"|; |,? and (?=\w+ (?:me|us|it|a|an|the|my|our|some|this|that|these|you)\b)"
    r"|,? as well as |,? y (?:luego|después) |(?:^| )[1-4][.)] ",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=\w\w[.?!]) (?=[A-Z])")
# In a longer request, the other sentences are nearly always background.
_MOST_WORDS_IN_BARE_ASKS = 20


@dataclass(frozen=True)
class Reading:
    """One request, ranked."""

    request: Query
    matches: list[Match]
    confidence: gate.Confidence
    intent: str


@dataclass(frozen=True)
class Router:
    index: Index
    options: RouterSettings
    embed: Callable[[str], Vectors] | None = None
    withdrawn: Collection[str] = field(default_factory=frozenset)
    extra: Unindexed | None = None
    # The only names that it may give, as for a collection.
    only: Collection[str] | None = None

    @classmethod
    def over(cls, index: Index, options: RouterSettings, withdrawn: Collection[str] = ()) -> "Router":
        embedder = load_embedder(options) if index.model == model_name(options) else None
        return cls(index, options, embedder.embed if embedder else None, withdrawn)

    @property
    def policy(self) -> Policy:
        return Policy(self.options, self.withdrawn, only=self.only)

    def entry(self, name: str) -> IndexEntry | None:
        if self.extra and self.extra.entry.name == name:
            return self.extra.entry
        number = self.index.numbers.get(name)
        return None if number is None or not self.policy.serves(name) else self.index.entries[number]

    def entries(self) -> list[IndexEntry]:
        serves = self.policy.serves
        return [entry for entry in self.index.entries if serves(entry.name)]

    @property
    def decided_by(self) -> str:
        return "local index" if self.embed else "keywords alone"

    def route(self, text: str, *, context: str = "", stack: Sequence[str] = ()) -> Result:
        text, context = self._clipped(text), self._clipped(context)
        command, _, rest = " ".join(text.split(maxsplit=1)).partition(" ")
        toned_down = command.lower() == "/tone-down"
        if toned_down:
            text = rest
        elif override := self._override(text):
            return override
        toned_down = toned_down or self.options.tone_down
        text = words.prose(text)
        reading = self.read(text)
        if context and text and (reading.intent == FOLLOW_UP or reading.confidence.first < self._bars(toned_down)[0]):
            text = f"{words.prose(context)[-600:]} {text}"
            reading = self.read(text)
        result = self._chain(text, reading, toned_down) or self._result(reading, toned_down)
        if self.options.decider == "local" or not reading.matches:
            return result
        from skilldesk.router.deciders import consult

        return consult(self.index, self.policy, text, reading.matches, result, toned_down)

    def read(self, text: str) -> Reading:
        text = translated(text, self.options.aliases)
        vector = self.embed(text) if self.embed and text else None
        intent = ""
        if vector is not None:
            nearness = similarities(self.index.example_vectors, vector).tolist()
            intent = nearest_intent(self.index.example_intents, nearness)
        request = read_request(self.index, text, vector)
        # The entry that it would replace is withdrawn, under what may be the same name.
        extra = self.extra if self.extra and Policy(self.options, intent=intent).suggests(self.extra.entry) else None
        matches = rank(self.index, request, replace(self.policy, intent=intent).suggests, extra)
        return Reading(request, matches, gate.confidence(self.index, request, matches), intent)

    def _clipped(self, text: str) -> str:
        most = self.options.request_bytes
        return storable(text[:most]).encode()[:most].decode(errors="ignore").strip()

    def _override(self, text: str) -> Result | None:
        if text.lower().rstrip(".!") == "skip":
            return Result(Outcome.NONE, [], 1.0, [], "override", "The request was “skip”.")
        if not text.startswith("/"):
            return None
        # Names may hold spaces, so the longest one that the request starts with is meant.
        typed = f"{' '.join(text[1:300].lower().split())} "
        named = [entry for entry in self.entries() if typed.startswith(f"{entry.name.lower()} ")]
        named = named or [entry for entry in self.entries() if entry.slug and typed.startswith(f"{entry.slug} ")]
        if not named:
            return None
        entry = max(named, key=lambda entry: (len(entry.name), text[1:].startswith(entry.name)))
        if not Policy(self.options).affords(entry):
            why = f"{entry.name} is {entry.cost_class}, which router.tier and router.opt_in do not allow."
            return Result(Outcome.NONE, [], 1.0, [], "override", why)
        return Result(Outcome.RUN, [entry.name], 1.0, [(entry.name, 1.0)], "override", "It was asked for by name.")

    def _bars(self, toned_down: bool) -> tuple[float, float]:
        run_at = RUN_AT if self.options.run_at is None else self.options.run_at
        ask_at = ASK_AT if self.options.ask_at is None else self.options.ask_at
        return (raised(run_at), raised(ask_at)) if toned_down else (run_at, ask_at)

    def _result(self, reading: Reading, toned_down: bool) -> Result:
        matches, confidence = reading.matches, reading.confidence
        names = [match.entry.name for match in matches]
        outcome = outcome_of(confidence, len(matches), *self._bars(toned_down))
        picks, sureness = [], 1 - confidence.top_three
        if outcome == "run":
            picks, sureness = names[:1], confidence.first
        elif outcome == "ask":
            has_third = len(matches) > 2 and matches[0].score - matches[2].score < _THIRD_OPTION_WITHIN
            picks, sureness = names[: 3 if has_third else 2], confidence.top_three
        return Result(
            outcome,
            picks,
            sureness,
            [(match.entry.name, match.score) for match in matches[:10]],
            self.decided_by,
            _why(reading, outcome),
            reading.intent,
            question(picks) if outcome == Outcome.ASK else "",
        )

    def _chain(self, text: str, whole: Reading, toned_down: bool) -> Result | None:
        """Separate asks, each of which would run a different entry if it were sent alone."""
        parts = _NEXT_ASK.split(text)
        if len(parts) == 1 and text.count(" ") < _MOST_WORDS_IN_BARE_ASKS:
            parts = _SENTENCE_END.split(text)
        parts = [part for part in parts if len(part.split()) > 1]
        if not 1 < len(parts) <= _MOST_ASKS or not whole.matches:
            return None
        steps: dict[str, Reading] = {}
        for reading in map(self.read, parts):
            if reading.matches and reading.confidence.first >= self._bars(toned_down)[0]:
                steps.setdefault(reading.matches[0].entry.name, reading)
        # Where the whole request points to an entry that no part does, its parts are steps of one job.
        if len(steps) < 2 or (whole.matches[0].entry.name not in steps and whole.confidence.first > 0.5):
            return None
        return replace(
            self._result(whole, toned_down),
            outcome=Outcome.RUN,
            picks=list(steps),
            confidence=min(step.confidence.first for step in steps.values()),
            why=" Then: ".join(_why(step, Outcome.RUN) for step in steps.values()),
            question="",
        )


def outcome_of(confidence: gate.Confidence, options: int, run_at: float, ask_at: float) -> Outcome:
    if options and confidence.first >= run_at:
        return Outcome.RUN
    # One entry that stands out is worth confirming at lower odds than three that are alike.
    stands_out = confidence.first >= max(ask_at / 2, 0.75 * confidence.top_three)
    return Outcome.ASK if options > 1 and (confidence.top_three >= ask_at or stands_out) else Outcome.NONE


def _why(reading: Reading, outcome: Outcome) -> str:
    intent = f"Intent: {reading.intent or 'unsure'}."
    if not reading.matches:
        return f"{intent} No entry matches."
    best, *others = reading.matches
    matched = ", ".join(matched_words(reading.request.text, best.counts)[:8])
    nearest = f"Nothing fits well; the nearest, {best.entry.name}," if outcome == Outcome.NONE else best.entry.name
    how = f"matched {one_line(matched)}" if matched else "is close in meaning but shares no word"
    return f"{intent} {nearest} {how}. Runner-up: {others[0].entry.name if others else 'none'}."
