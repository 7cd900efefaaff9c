"""Deciding, for one request and one index, whether to run an entry, to ask, or to do nothing."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from skilldesk.router.corpus_stats import CorpusStats, packaged_corpus
from skilldesk.router.entry import OVERRIDE, IndexEntry, Outcome, Result, question
from skilldesk.router.index.reader import Index, IndexedEntry
from skilldesk.router.jobs.kinds import IN_WORDS
from skilldesk.router.policy import Policy
from skilldesk.router.prompts import REQUEST_BYTES, plus_as_slash
from skilldesk.router.query.asking import asked_in, leans_on_context, without_wrappers
from skilldesk.router.query.chains import asks_in
from skilldesk.router.query.intents import nearest_intent
from skilldesk.router.query.translation import Gloss, load_gloss
from skilldesk.router.query.wording import what_matters
from skilldesk.router.ranking.gate import raised
from skilldesk.router.ranking.near_misses import is_near_miss
from skilldesk.router.ranking.rank import contenders, matched_words
from skilldesk.router.ranking.request import Language, read_request
from skilldesk.router.ranking.scoring import Reading, is_tie, weigh
from skilldesk.router.ranking.weights import Weights, packaged_weights
from skilldesk.settings.routing import RouterSettings
from skilldesk.text.display import one_line, storable
from skilldesk.text.embedder import Embed, load_embedder, model_name, similarities
from skilldesk.text.words import WORD

# The default chance that the first entry is right, from which it is run.
RUN_AT = 0.6
# The default chance that one of the first two is right, from which a tie between them is a question.
ASK_AT = 0.75
CONTEXT_CHARACTERS = 600
_MOST_TECHNOLOGIES = 200
_UNREAD = "The request's language cannot be read until `skilldesk languages` has fetched the model for it."


@dataclass(frozen=True)
class Router:
    index: Index
    options: RouterSettings
    embed: Embed | None = None
    withdrawn: Collection[str] = frozenset()
    # An entry that is not in the index, tried as if it were.
    extra: IndexedEntry | None = None
    # The only names that it may give, as for a collection.
    only: Collection[str] | None = None
    gloss: Gloss | None = None
    world: CorpusStats = field(default_factory=packaged_corpus)
    weights: Weights = field(default_factory=packaged_weights)

    @classmethod
    def over(cls, index: Index, options: RouterSettings, withdrawn: Collection[str] = ()) -> "Router":
        embedder = load_embedder(options) if index.model == model_name(options) else None
        return cls(index, options, embedder.embed if embedder else None, withdrawn, gloss=load_gloss(options))

    def without_decider(self) -> "Router":
        return replace(self, options=replace(self.options, decider="local"))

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

    def entries_named(self, names: Iterable[str]) -> list[IndexEntry]:
        """Leaves out the names that it does not serve."""
        return list(filter(None, map(self.entry, names)))

    @property
    def decided_by(self) -> str:
        return "local index" if self.embed else "keywords alone"

    def route(self, text: str, *, context: str = "", stack: Sequence[str] = ()) -> Result:
        """`context` is the request before. `stack` names the project's technologies, such as "Django 5.1"."""
        text = plus_as_slash(without_wrappers(self._clipped(text)))
        command, _, rest = " ".join(text.split(maxsplit=1)).partition(" ")
        if command.lower() == "/tone-down":
            return replace(self, options=replace(self.options, tone_down=True))._decide(rest, context, stack)
        return self._override(text) or self._decide(text, context, stack)

    def _decide(self, text: str, context: str, stack: Sequence[str]) -> Result:
        stack = tuple(name[:100] for name in stack[:_MOST_TECHNOLOGIES])
        text, invoked, unwanted = asked_in(text, self.index.names_by_words)
        router = replace(self, withdrawn={*self.withdrawn, *unwanted}) if unwanted else self
        if entries := list(filter(router.policy.suggests, router.entries_named(invoked))):
            return _by_name(entries)
        context = without_wrappers(self._clipped(context))
        if context and text.isascii() and len(WORD.findall(text)) == 1 and not leans_on_context(text):
            return Result(Outcome.NONE, [], 1.0, [], self.decided_by, "One word only carries a conversation on.")
        reading = router.read(text, stack, bool(context))
        if context and leans_on_context(text) and reading.confidence.first < self._run_at:
            before = asked_in(context, self.index.names_by_words).text
            text = f"{what_matters(before)[-CONTEXT_CHARACTERS:]} {text}"
            reading = router.read(text, stack, is_in_conversation=True)
        result = router._chain(reading) or router._result(reading)
        if self.options.decider == "local" or not reading.matches:
            return result
        from skilldesk.router.deciders import consult

        return consult(self.index, router.policy, what_matters(text), reading.matches, result, self.options.tone_down)

    def read(self, text: str, stack: tuple[str, ...] = (), is_in_conversation: bool = False) -> Reading:
        request = read_request(text, self.index, self.world, self.options.aliases, self.embed, self.gloss)
        request = replace(request, stack=stack, is_in_conversation=is_in_conversation)
        intent = ""
        if request.vector is not None:
            nearness = similarities(self.index.example_vectors, request.vector).tolist()
            intent = nearest_intent(self.index.example_intents, nearness)
        policy = replace(self.policy, intent=intent)
        # Another model's vectors can order entries, but no chance was fitted on them.
        mode = request.mode if self.index.is_fitted_model else "keywords"
        vector = request.vector if mode == "model" else None
        jobs = self.weights.jobs.chances(request.wording, vector, is_at_work=request.is_at_work)
        found = contenders(self.index, request, policy, max(jobs, key=jobs.__getitem__))
        # The entry that it would replace is withdrawn, under what may be the same name.
        if self.extra and replace(policy, withdrawn=()).suggests(self.extra.entry):
            found.append(self.extra)
        while True:
            reading = weigh(request, intent, jobs, found, self.weights, mode)
            best = next((one for one in found if reading.matches and one.entry is reading.matches[0].entry), None)
            if not best or not is_near_miss(request, best, self.embed):
                return reading
            found = [contender for contender in found if contender is not best]

    def _clipped(self, text: str) -> str:
        return storable(text[:REQUEST_BYTES]).encode()[:REQUEST_BYTES].decode(errors="ignore").strip()

    def _override(self, text: str) -> Result | None:
        if text.lower().rstrip(".!") == "skip":
            return Result(Outcome.NONE, [], 1.0, [], OVERRIDE, "The request was “skip”.")
        if not text.startswith("/"):
            return None
        # Names may hold spaces, so the longest one that the request starts with is meant.
        typed = " ".join(text[1:300].lower().split()) + " "
        named = [entry for entry in self.entries() if typed.startswith(f"{entry.name.lower()} ")]
        named = named or [entry for entry in self.entries() if entry.slug and typed.startswith(f"{entry.slug} ")]
        if not named:
            return None
        entry = max(named, key=lambda entry: (len(entry.name), text[1:].startswith(entry.name)))
        if not self.policy.affords(entry):
            why = f"{entry.name} is {entry.cost_class}, which router.tier and router.opt_in do not allow."
            return Result(Outcome.NONE, [], 1.0, [], OVERRIDE, why)
        return _by_name([entry])

    @property
    def _run_at(self) -> float:
        return self._threshold(self.options.run_at, RUN_AT)

    def _threshold(self, setting: float | None, default: float) -> float:
        threshold = default if setting is None else setting
        return raised(threshold) if self.options.tone_down else threshold

    def _result(self, reading: Reading) -> Result:
        matches = reading.matches
        names = [match.entry.name for match in matches]
        outcome = outcome_of(reading, self._run_at, self._threshold(self.options.ask_at, ASK_AT))
        if outcome == Outcome.RUN:
            picks = names[:1]
            confidence = reading.confidence.first
        elif outcome == Outcome.ASK:
            picks = names[:2]
            confidence = reading.confidence.either
        else:
            picks = []
            confidence = 1 - reading.confidence.any_entry
        return Result(
            outcome,
            picks,
            confidence,
            [(match.entry.name, match.score) for match in matches[:10]],
            self.decided_by,
            _why(reading, outcome),
            reading.intent,
            question(picks) if outcome == Outcome.ASK else "",
        )

    def _chain(self, reading: Reading) -> Result | None:
        """Runs several entries if the request has separate asks, each of which would run another when sent alone."""
        asks = asks_in(reading.request.gist)
        if len(asks) < 2 or not reading.matches:
            return None
        steps: dict[str, Reading] = {}
        for ask in asks:
            step = self.read(ask, reading.request.stack, reading.request.is_in_conversation)
            if step.matches and step.confidence.first >= self._run_at:
                steps.setdefault(step.matches[0].entry.name, step)
        # Where the whole request points to an entry that no part does, its parts are steps of one job.
        if len(steps) < 2 or (reading.matches[0].entry.name not in steps and reading.confidence.first > 0.5):
            return None
        return replace(
            self._result(reading),
            outcome=Outcome.RUN,
            picks=list(steps),
            confidence=min(step.confidence.first for step in steps.values()),
            why=" Then: ".join(_why(step, Outcome.RUN) for step in steps.values()),
            question="",
        )


def _by_name(entries: list[IndexEntry]) -> Result:
    names = [entry.name for entry in entries]
    return Result(Outcome.RUN, names, 1.0, [(name, 1.0) for name in names], OVERRIDE, "It was asked for by name.")


def outcome_of(reading: Reading, run_at: float, ask_at: float) -> Outcome:
    if not reading.matches or reading.matches[0].is_contradicted:
        return Outcome.NONE
    if reading.confidence.first >= run_at:
        return Outcome.RUN
    if is_tie(reading.matches) and reading.confidence.either >= ask_at:
        return Outcome.ASK
    return Outcome.NONE


def _why(reading: Reading, outcome: Outcome) -> str:
    request = reading.request
    notes = [f"Intent: {reading.intent or 'unsure'}."]
    if request.language is Language.UNREAD:
        notes.append(_UNREAD)
    elif request.language is Language.GLOSSED:
        notes.append(f"Read as “{one_line(request.text, 200)}”.")
    if not reading.matches:
        return " ".join([*notes, "No entry matches."])
    best, *others = reading.matches
    if reading.is_by_job and outcome == Outcome.RUN:
        return " ".join([*notes, f"It {IN_WORDS[reading.job]}, and {best.entry.name} is for that."])
    if outcome == Outcome.NONE and reading.job in IN_WORDS:
        notes.append(f"It most likely {IN_WORDS[reading.job]}.")
    matched = ", ".join(matched_words(request.text, reading.matched_stems)[:8])
    nearest = f"Nothing fits well; the nearest, {best.entry.name}," if outcome == Outcome.NONE else best.entry.name
    how = f"matched {one_line(matched)}" if matched else "is close in meaning but shares no word"
    notes.append(f"{nearest} {how}. Runner-up: {others[0].entry.name if others else 'none'}.")
    if contradicted := [match.entry.name for match in reading.matches if match.is_contradicted]:
        notes.append(f"For another stack or version: {', '.join(contradicted[:3])}.")
    return " ".join(notes)
