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
    model: str = "Xenova/all-MiniLM-L6-v2"
    model_file: str = "onnx/model_quantized.onnx"
    language_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    hub_url: str = ""
    run_at: float | None = None
    ask_at: float | None = None
    tone_down: bool = False
    tier: CostClass = CostClass.PREMIUM
    opt_in: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    intents: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    log_requests: bool = False
    decider: Literal["local", "claude", "judge", "jev", "jev-two-pass"] = "local"
    decider_seconds: float = 2.0
    decider_budget_usd: float = 0.1
    claude_model: str = "claude-haiku-5-5"
    claude_url: str = "https://api.anthropic.com"
    jev_gateway: Literal["typesafe", "openrouter", "vercel"] = "typesafe"
    jev_url: str = ""
    jev_model: str = ""
    jev_whole_register: bool = False
    server_url: str = ""


@dataclass(frozen=True)
class TypeaheadSettings:
    rows: int = 4
    pause_ms: int = 600
    subagents: bool = True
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
