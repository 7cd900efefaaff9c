"""TypeSafe's Jev, as a picker or in two passes."""

import os
from concurrent.futures import ThreadPoolExecutor

import typesafe_sdk as typesafe

from skilldesk.errors import SkilldeskError
from skilldesk.network.clients import sdk_client
from skilldesk.router.deciders.interface import NOT_OFFERED, DeciderChoice, Question
from skilldesk.router.deciders.jev_criteria import NONE_OF_THESE, criteria
from skilldesk.router.entry import IndexEntry
from skilldesk.settings.keys import secret
from skilldesk.text.sentences import first_sentence

_GATEWAYS = {
    "typesafe": ("https://api.typesafe.ai", "jev-latest"),
    "openrouter": ("https://openrouter.ai/api", "~typesafe/jev-latest"),
    "vercel": ("https://ai-gateway.vercel.sh/typesafe", "typesafe-ai/jev"),
}
Questions = dict[str, typesafe.Choice | typesafe.Noul]
# The most entries in one Choice.
_GROUP = 40
# The odds at which Jev's choice is taken.
_ACT_AT = 0.60
# Under these odds, no entry is needed or none fits.
_FLOOR = 0.30
_NONE_IN_ANY_GROUP = DeciderChoice([], 1.0, "Jev chose none_of_these in every group.")
_WHICH = "Which entry, if any, is best loaded for this request?"
_GATES = {
    "gate::acts_on_user_system": "Does the user want something done to their files, accounts, devices or "
    "services, beyond advice?",
    "gate::would_follow_documented_procedure": "Would a careful specialist look up written steps or commands?",
    "gate::prose_suffices": "Could a generalist answer completely in words, without tools, documentation or access?",
}


def pick(question: Question) -> DeciderChoice:
    finalists = _finalists(question, 1)
    if not finalists:
        return _NONE_IN_ANY_GROUP
    offered = criteria(finalists)
    answer = _ask(question, _first_round(question, offered))
    name, odds = _ranked(answer, offered)[0]
    intent = _intent(answer, question)
    if name == NONE_OF_THESE:
        return DeciderChoice([], odds, f"Jev chose none_of_these at {odds:.2f}.", intent=intent)
    if odds < _ACT_AT:
        return DeciderChoice([], 1 - odds, f"Jev's best, {name}, had {odds:.2f}, under {_ACT_AT:.2f}.", intent=intent)
    return DeciderChoice([name], odds, f"Jev chose {name} at {odds:.2f}.", intent=intent)


def two_pass(question: Question) -> DeciderChoice:
    finalists = {entry.name: entry for entry in _finalists(question, 3)}
    if not finalists:
        return _NONE_IN_ANY_GROUP
    offered = {name: first_sentence(entry.description) for name, entry in finalists.items()}
    gates = {key: typesafe.Noul(instructions=text) for key, text in _GATES.items()}
    first = _ask(question, _first_round(question, offered) | gates)
    acts, documented, prose_suffices = (first.nouls[key].noul for key in _GATES)
    need = (acts + documented + 1 - prose_suffices) / 3
    intent = _intent(first, question)
    if need < _FLOOR:
        return DeciderChoice([], 1 - need, f"Jev put the need for any entry at {need:.2f}.", intent=intent)
    best = [finalists[name] for name, _ in _ranked(first, offered)[:3]]
    in_full = {entry.name: f"{entry.description}\n{question.opening(entry.name)}" for entry in best}
    fits = {
        f"fits::{entry.name}": typesafe.Noul(
            instructions=f"Does an entry so described perform precisely this task? {entry.description!r}"
        )
        for entry in best
    }
    second = _ask(question, _which(in_full) | fits)
    fit = max(second.nouls[key].noul for key in fits)
    if fit < _FLOOR:
        return DeciderChoice([], 1 - fit, f"Jev put the best fit at {fit:.2f}.", intent=intent)
    name, odds = _ranked(second, in_full)[0]
    return DeciderChoice([name], odds, f"Jev chose {name} at {odds:.2f} on a second reading.", intent=intent)


def _finalists(question: Question, per_group: int) -> list[IndexEntry]:
    """Narrows a large register down in groups, until what is left fits one Choice."""

    def winners_of(group: list[IndexEntry]) -> list[IndexEntry]:
        offered = criteria(group)
        answer = _ask(question, _which(offered))
        winners = dict(_ranked(answer, offered)[:per_group])
        return [entry for entry in group if entry.name in winners]

    entries = question.offered
    while len(entries) > _GROUP:
        with ThreadPoolExecutor(16) as pool:
            groups = [entries[start : start + _GROUP] for start in range(0, len(entries), _GROUP)]
            entries = [entry for winners in pool.map(winners_of, groups) for entry in winners]
    return entries


def _which(offered: dict[str, str]) -> Questions:
    return {"which": typesafe.Choice(instructions=_WHICH, criteria=offered)}


def _first_round(question: Question, offered: dict[str, str]) -> Questions:
    intent = typesafe.Choice(instructions="What kind of request is it?", criteria=dict.fromkeys(question.intents))
    return _which(offered) | {"intent": intent}


def _ask(question: Question, questions: Questions) -> typesafe.SystemOneResponse:
    key = secret("TYPESAFE_API_KEY")
    if not key:
        raise SkilldeskError("TYPESAFE_API_KEY is not set")
    options = question.options
    url, model = _GATEWAYS[options.jev_gateway]
    with typesafe.TypeSafeClient(
        api_key=key,
        base_url=options.jev_url or os.environ.get("TYPESAFE_BASE_URL") or url,
        http_client=sdk_client(),
        model=options.jev_model or model,
        timeout=options.decider_seconds,
        retry=typesafe.RetryPolicy(max_retries=0),
        compression=False,
    ) as client:
        return client.system_one({"request": question.request, "recent_context": ""}, questions)


def _ranked(answer: typesafe.SystemOneResponse, offered: dict[str, str]) -> list[tuple[str, float]]:
    """Returns each name with its odds: Jev's choice, and then the most probable."""
    # The SDK accepts a missing answer, and a choice that was never offered.
    which = answer.choices.get("which")
    if which is None:
        raise SkilldeskError("its reply held no answer")
    if not {which.choice, *which.probabilities} <= offered.keys():
        raise SkilldeskError(NOT_OFFERED)
    return sorted(which.probabilities.items(), key=lambda item: (item[0] != which.choice, -item[1]))


def _intent(answer: typesafe.SystemOneResponse, question: Question) -> str:
    intent = answer.choices.get("intent")
    if intent and intent.choice in question.intents and intent.probabilities.get(intent.choice, 0) >= _ACT_AT:
        return str(intent.choice)
    return ""
