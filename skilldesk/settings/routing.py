"""The settings that the prompt hook needs, which must load without pydantic."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from skilldesk.home import Home
from skilldesk.skills.entry import CostClass

_SWITCHES = {
    word: word in ("1", "t", "true", "y", "yes", "on") for word in "1 t true y yes on 0 f false n no off".split()
}


@dataclass(frozen=True)
class RouterSettings:
    model: str = "Xenova/all-MiniLM-L6-v2"
    model_file: str = "onnx/model_quantized.onnx"
    language_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    hub_url: str = ""
    request_bytes: int = 32 * 1024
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
    least_words: int = 2
    subagents: bool = True
    language: Literal["en", "es"] = "en"


def read_router_settings(home: Home) -> RouterSettings:
    """Unchecked: `load_settings` checks them for everything but the hook."""
    return RouterSettings(**router_values(file_values(home)))


def file_values(home: Home) -> dict[str, Any]:
    if not home.settings.exists():
        return {}
    import tomllib

    return tomllib.loads(home.settings.read_text("utf-8-sig"))


def router_values(from_file: dict[str, Any]) -> dict[str, Any]:
    """The `[router]` section, overridden by its variables."""
    variables = {name.lower(): text for name, text in os.environ.items() if text}
    values = dict(from_file.get("router", {})) | dict(json.loads(variables.get("skilldesk_router", "{}")))
    for variable, text in variables.items():
        if (name := variable.removeprefix("skilldesk_router_")) != variable:
            values[name] = text
            default = getattr(RouterSettings, name, None)
            if isinstance(default, bool):
                values[name] = _SWITCHES.get(text.lower(), text)
            elif not isinstance(default, str):
                with suppress(ValueError):
                    values[name] = json.loads(text)
    return values
