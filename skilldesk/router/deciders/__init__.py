"""Remote models that may overrule the local result, each within a deadline."""

from dataclasses import replace
from pkgutil import resolve_name

from skilldesk.deadline import within
from skilldesk.errors import SkilldeskError
from skilldesk.installation import require_desk
from skilldesk.router.deciders.interface import NOT_OFFERED, Decider, DeciderChoice, Question
from skilldesk.router.entry import IndexEntry, Outcome, Result, question
from skilldesk.router.index.reader import Index
from skilldesk.router.policy import Policy
from skilldesk.router.query.intents import intent_examples
from skilldesk.router.ranking.gate import raised
from skilldesk.router.ranking.rank import Match
from skilldesk.text.display import one_line

# What a result calls each decider, and its function. They are imported by name, since an SDK takes a second to load.
_DECIDERS = {
    "claude": ("Claude", "language_model:claude"),
    "judge": ("The judge's model", "language_model:judge"),
    "jev": ("Jev", "jev:pick"),
    "jev-two-pass": ("Jev", "jev:two_pass"),
}
_MOST_OFFERED = 10
_MOST_PICKS = 3


def consult(index: Index, policy: Policy, text: str, matches: list[Match], local: Result, toned_down: bool) -> Result:
    """Returns the decider's result. Whatever goes wrong, the local result stands and says why."""
    options = policy.options
    label, function = _DECIDERS[options.decider]
    is_jev = options.decider in ("jev", "jev-two-pass")
    offered = [match.entry for match in matches[:_MOST_OFFERED]]
    if is_jev and options.jev_whole_register:
        offered = list(filter(replace(policy, intent=local.intent).suggests, index.entries))
    asked = Question(text, offered, list(intent_examples(options)), index.opening, options)
    try:
        require_desk("It")
        decider: Decider = resolve_name(f"{__name__}.{function}")
        # A back end keeps the deadline itself, and starts it once its SDK has loaded.
        choice = within(options.decider_seconds, lambda: decider(asked)) if is_jev else decider(asked)
        if set(choice.names) - {entry.name for entry in offered}:
            raise SkilldeskError(NOT_OFFERED)
    except Exception as error:
        return replace(local, why=f"{local.why} {label} did not decide ({_cause(error)}), so the local result stands.")
    policy = replace(policy, intent=choice.intent or local.intent)
    is_too_unsure = toned_down and choice.confidence < raised(0.6)
    picks = [] if is_too_unsure else _picks(choice, offered, policy)
    result = replace(
        local,
        outcome=Outcome.RUN if picks else Outcome.NONE,
        picks=picks,
        confidence=min(max(choice.confidence, 0), 1),
        decided_by=choice.model or label,
        why=f"Intent: {policy.intent or 'unsure'}. {one_line(choice.reason, 400)}",
        intent=policy.intent,
        question="",
    )
    if choice.unsure and len(picks) > 1:
        return replace(result, outcome=Outcome.ASK, question=question(picks))
    return result


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "it answered too late"
    if isinstance(error, SkilldeskError):
        return str(error)
    return f"it failed with {type(error).__name__}"


def _picks(choice: DeciderChoice, offered: list[IndexEntry], policy: Policy) -> list[str]:
    """Returns the chosen names that the policy allows. One that the decider is unsure of gets a rival to ask about."""
    allowed = [entry.name for entry in offered if policy.suggests(entry)]
    picks = [name for name in dict.fromkeys(choice.names) if name in allowed]
    if choice.unsure and len(picks) == 1:
        picks += [name for name in allowed if name not in picks][:1]
    return picks[:_MOST_PICKS]
