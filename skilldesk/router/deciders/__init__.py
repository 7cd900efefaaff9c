"""Remote models that may overrule the local result, each within a deadline."""

from dataclasses import replace
from functools import partial
from importlib import import_module

from skilldesk.deadline import within
from skilldesk.errors import SkilldeskError
from skilldesk.router.deciders.interface import Decider, Question
from skilldesk.router.entry import Outcome, Result, question
from skilldesk.router.index.reader import Index
from skilldesk.router.policy import Policy
from skilldesk.router.query.intents import intent_examples
from skilldesk.router.ranking.gate import raised
from skilldesk.router.ranking.rank import Match
from skilldesk.text.display import one_line

# Imported by name because each SDK takes a second or more to load.
_DECIDERS = {
    "claude": ("Claude", "language_model", "claude"),
    "judge": ("The judge's model", "language_model", "judge"),
    "jev": ("Jev", "jev", "pick"),
    "jev-two-pass": ("Jev", "jev", "two_pass"),
}


def consult(index: Index, policy: Policy, text: str, matches: list[Match], local: Result, toned_down: bool) -> Result:
    options = policy.options
    label, module, function = _DECIDERS[options.decider]
    decider: Decider = getattr(import_module(f"{__name__}.{module}"), function)
    offered = [match.entry for match in matches[:10]]
    if label == "Jev" and options.jev_whole_register:
        offered = list(filter(replace(policy, intent=local.intent).suggests, index.entries))
    ask = partial(decider, Question(text, offered, list(intent_examples(options)), index.opening), options)
    try:
        # A back end keeps the deadline itself, and starts it once its SDK has loaded.
        choice = within(options.decider_seconds, ask) if label == "Jev" else ask()
        if not set(choice.names) <= {entry.name for entry in offered}:
            raise SkilldeskError("it named an entry that was not offered")
    except Exception as error:  # Whatever goes wrong out there, the local result stands.
        cause = str(error) if isinstance(error, SkilldeskError) else f"it failed with {type(error).__name__}"
        cause = "it answered too late" if "timeout" in type(error).__name__.lower() else cause
        return replace(local, why=f"{local.why} {label} did not decide ({cause}), so the local result stands.")
    policy = replace(policy, intent=choice.intent or local.intent)
    by_name = {entry.name: entry for entry in offered}
    names = [name for name in dict.fromkeys(choice.names) if policy.suggests(by_name[name])]
    if toned_down and choice.confidence < raised(0.6):
        names = []
    if choice.unsure and len(names) == 1:
        names += [entry.name for entry in offered if entry.name not in names and policy.suggests(entry)][:1]
    asks = choice.unsure and len(names) > 1
    return replace(
        local,
        outcome=Outcome.ASK if asks else Outcome.RUN if names else Outcome.NONE,
        picks=names[:3],
        confidence=min(max(choice.confidence, 0), 1),
        decided_by=choice.model or label,
        why=f"Intent: {policy.intent or 'unsure'}. {one_line(choice.reason, 400)}",
        intent=policy.intent,
        question=question(names[:3]) if asks else "",
    )
