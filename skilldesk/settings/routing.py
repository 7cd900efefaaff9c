"""The settings that the prompt hook needs, which must load without pydantic."""

from dataclasses import dataclass, field, fields
from typing import Literal

from skilldesk.home import Home
from skilldesk.settings.values import read_values
from skilldesk.skills.entry import CostClass

# The words that pydantic takes for true.
_ON = ("1", "t", "true", "y", "yes", "on")


@dataclass(frozen=True)
class RouterSettings:
    # A Hugging Face name, or an absolute folder. Confidence is calibrated for the default, so use `eval --fit` with
    # another.
    model: str = "Xenova/all-MiniLM-L6-v2"
    # The ONNX file within that model, which also needs tokenizer.json.
    model_file: str = "onnx/model_quantized.onnx"
    # The model for languages other than English.
    language_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    # A mirror of Hugging Face.
    hub_url: str = ""
    # The confidence that the first entry needs to run. By default it is 0.60.
    run_at: float | None = None
    # The confidence that two entries which tie need for a question. By default it is 0.75.
    ask_at: float | None = None
    # Whether the bar for running is always raised.
    tone_down: bool = False
    # The dearest cost class that may run: light, medium, heavy or premium.
    tier: CostClass = CostClass.PREMIUM
    # Heavy or premium classes, or entries, that may run whatever the tier.
    opt_in: list[str] = field(default_factory=list)
    # Entries that are never suggested.
    never: list[str] = field(default_factory=list)
    # By intent, example requests. They replace code, data, design, documents, operations, research and communication.
    intents: dict[str, list[str]] = field(default_factory=dict)
    # Words of your team, each with what it stands for.
    aliases: dict[str, str] = field(default_factory=dict)
    # Whether a request's text is kept with its pick, for 90 days.
    log_requests: bool = False
    # What may overrule the local result: local, claude, judge, jev or jev-two-pass.
    decider: Literal["local", "claude", "judge", "jev", "jev-two-pass"] = "local"
    # How long a decider may take.
    decider_seconds: float = 2.0
    # The most that Claude or the judge's model may spend on deciding, on each machine in a day.
    decider_budget_usd: float = 0.1
    # The model of the claude decider.
    claude_model: str = "claude-haiku-5-5"
    # Its address.
    claude_url: str = "https://api.anthropic.com"
    # One of typesafe, openrouter and vercel. That gateway's key goes in TYPESAFE_API_KEY.
    jev_gateway: Literal["typesafe", "openrouter", "vercel"] = "typesafe"
    # Another address than the gateway's.
    jev_url: str = ""
    # Another model than the gateway's. Pin it once thresholds are tuned.
    jev_model: str = ""
    # Whether Jev is offered every entry, in place of the local top ten.
    jev_whole_register: bool = False
    # The team's server, for a hook on a machine that is not connected.
    server_url: str = ""


@dataclass(frozen=True)
class TypeaheadSettings:
    # How many rows the band has.
    rows: int = 4
    # How long a pause in typing brings the router's decision.
    pause_ms: int = 600
    # Whether the band shows subagents.
    subagents: bool = True
    # The language of the band's labels: en or es.
    language: Literal["en", "es"] = "en"


def read_router_settings(home: Home) -> RouterSettings:
    """Nothing is checked. `load_settings` does that for everything but the hook."""
    given = read_values(home).get("router", {})
    values = {}
    for setting in fields(RouterSettings):
        value = given.get(setting.name)
        if isinstance(value, str) and setting.type is bool:
            value = value.lower() in _ON
        elif isinstance(value, str) and setting.type in (float, float | None):
            value = float(value)
        if value is not None:
            values[setting.name] = value
    return RouterSettings(**values)
