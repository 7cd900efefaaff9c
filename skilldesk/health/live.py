"""One small real call to each service that the settings name. Nothing of the team's is sent."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from skilldesk.backends.choice import has_model
from skilldesk.backends.interface import MALFORMED, Prompt
from skilldesk.backends.model import Model
from skilldesk.backends.spending import Cap
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.errors import SkilldeskError
from skilldesk.health.webhook import post
from skilldesk.judge.llm.budget import DailyCap
from skilldesk.judge.llm.request import Rubric, request_for
from skilldesk.laptop.setup.health_check import Check
from skilldesk.router.decider_cap import DeciderCap
from skilldesk.router.deciders import language_model
from skilldesk.router.deciders.interface import Question
from skilldesk.router.entry import IndexEntry
from skilldesk.settings.load import JudgeSettings
from skilldesk.skills.entry import Kind
from skilldesk.skills.files import File
from skilldesk.store.desk import Desk

_DESCRIPTION = "Writes release notes from merged pull requests. Use when a version is tagged."
_SKILL = f"---\nname: release-notes\ndescription: {_DESCRIPTION}\n---\nList them with `gh pr list --state merged`.\n"
# With these the request is longer than 4,096 tokens, the context at which Ollama starts.
_PADDING = "".join(
    f"Changes to part {number} of the product go under a heading of their own.\n" for number in range(200)
)
_SECONDS = 15


@dataclass(frozen=True)
class LiveCall:
    name: str
    # What it will do and cost.
    notice: str
    # Returns what it found. Raises SkilldeskError.
    make: Callable[[], str]

    def check(self) -> Check:
        try:
            return Check(f"live: {self.name}", "ok", self.make())
        except SkilldeskError as error:
            return Check(f"live: {self.name}", "failed", str(error))


def live_calls(desk: Desk) -> Iterator[LiveCall]:
    settings = desk.settings
    yield LiveCall("GitHub", "GitHub is asked for its rate limit, which is free.", partial(_github, desk))
    if has_model(settings.judge):
        yield _prepared("judge", partial(_judge, desk))
    if settings.router.decider != "local":
        yield _prepared("decider", partial(_decider, desk))
    if url := settings.daily.webhook_url:
        yield LiveCall("webhook", "The webhook's channel gets one test message.", partial(_webhook, url))
    if url := settings.signin.metadata_url:
        yield LiveCall("sign-in", "The sign-in provider is asked for its metadata.", partial(_sign_in, url))


def _prepared(name: str, prepare: Callable[[], LiveCall]) -> LiveCall:
    """A call whose settings are wrong fails like any other, and the rest are still made."""
    try:
        return prepare()
    except SkilldeskError as error:
        reason = str(error)

    def fail() -> str:
        raise SkilldeskError(reason)

    return LiveCall(name, f"The {name} cannot be called.", fail)


def _github(desk: Desk) -> str:
    api = GitHubApi(desk)
    allowance = api.allowance()
    who = "GITHUB_TOKEN" if api.has_token else "no token"
    left = "it sets no limit" if allowance is None else "{:,} of {:,} requests are left this hour".format(*allowance)
    return f"It answers with {who}; {left}."


def _judge(desk: Desk) -> LiveCall:
    settings = desk.settings.judge
    text = _SKILL + _PADDING if settings.backend == "openai" else _SKILL
    request = request_for([File("SKILL.md", text.encode())], Kind.SKILL, Rubric.load(desk.settings))
    return _model_call("judge", settings, request.prompt, DailyCap(desk, "live", lambda session: None))


def _decider(desk: Desk) -> LiveCall:
    options = desk.settings.router
    entry = IndexEntry("release-notes", _DESCRIPTION)
    question = Question("write the notes for version 2", [entry], ["writing", "coding"], lambda name: "", options)
    if options.decider.startswith("jev"):
        return LiveCall("decider", "Jev routes one request, for under $0.0001.", partial(_jev, question))
    settings = language_model.claude_settings(options) if options.decider == "claude" else desk.settings.judge
    if not has_model(settings):
        raise SkilldeskError("ANTHROPIC_API_KEY is not set. Set it, or change router.decider.")
    cap = DeciderCap(desk.home, options.decider_budget_usd)
    return _model_call("decider", settings, language_model.prompt_for(question), cap, options.decider_seconds)


def _model_call(name: str, settings: JudgeSettings, prompt: Prompt, cap: Cap, most_seconds: float = 0) -> LiveCall:
    model = Model(settings, tries=1)

    def make() -> str:
        started = time.monotonic()
        completion = model.complete(prompt, cap)
        seconds = time.monotonic() - started
        try:
            if prompt.reply_shape and not completion.failure:
                completion.read_as(prompt.reply_shape)
            failure = completion.failure
        except ValueError:
            failure = MALFORMED
        if failure:
            raise SkilldeskError(f"{model.name} was reached, but {failure} Try a more capable model.")
        cost = model.prices.cost(*completion.usage)
        said = f"{model.name} answered within its schema in {seconds:.1f} s, for ${cost:.4f}."
        if 0 < most_seconds < seconds:
            said += f" A prompt waits only {most_seconds:g} s for it (router.decider_seconds)."
        return said

    return LiveCall(name, f"{model.name} answers once as the {name}, for at most ${model.most_cost(prompt):.4f}.", make)


def _jev(question: Question) -> str:
    from typesafe_sdk import TypeSafeAPIError, TypeSafeError

    from skilldesk.router.deciders.jev import pick

    try:
        return pick(question).reason
    except TypeSafeAPIError as error:
        setting = "TYPESAFE_API_KEY" if error.status in (401, 402, 403) else "router.jev_gateway and router.jev_model"
        raise SkilldeskError(f"Jev answered HTTP {error.status}. Check {setting}.") from None
    except TypeSafeError as error:
        advice = "Check the network, router.jev_url and router.decider_seconds."
        raise SkilldeskError(f"Jev gave no usable answer ({type(error).__name__}). {advice}") from None


def _webhook(url: str) -> str:
    if problem := post(url, ["This is a test from `skilldesk doctor --live`."]):
        raise SkilldeskError(problem)
    return "It took a test message."


def _sign_in(url: str) -> str:
    import httpx

    from skilldesk.network.clients import cause_of, client

    try:
        with client(_SECONDS) as http:
            http.get(url, follow_redirects=True).raise_for_status().json()["authorization_endpoint"]
    except httpx.TransportError as error:
        raise SkilldeskError(f"Cannot reach {url} ({cause_of(error)}). Check signin.metadata_url.") from None
    except (httpx.HTTPError, ValueError, LookupError, TypeError):
        raise SkilldeskError(f"{url} gave no OpenID configuration. Check signin.metadata_url.") from None
    return "It gave its OpenID configuration."
