"""The home folder and the settings that the prompt hook needs, which must load without pydantic."""

import json
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

SETTINGS_FILE = "skilldesk.toml"

CostClass = Literal["light", "medium", "heavy", "premium"]
COST_CLASSES: tuple[CostClass, ...] = ("light", "medium", "heavy", "premium")
KINDS = ("skill", "agent", "mcp-tool", "doc")


def expanded(path: str | Path) -> Path:
    """Path.expanduser raises for a user that does not exist; this leaves such a path as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home_folder() -> Path:
    if named := os.environ.get("SKILLDESK_HOME"):
        return expanded(named).absolute()
    from platformdirs import user_data_path

    return user_data_path("skilldesk")


@dataclass(frozen=True)
class Limits:
    skill_md_bytes: int = 2 * 1024**2
    front_matter_bytes: int = 64 * 1024
    skill_files: int = 2500
    skill_bytes: int = 50 * 1024**2
    repository_entries: int = 500_000
    discovered_skills: int = 1000
    clone_bytes: int = 1024**3
    git_seconds: int = 300
    table_bytes: int = 256 * 1024**2
    sync_bytes: int = 2 * 1024**3


@dataclass(frozen=True)
class RouterOptions:
    model: str = "Xenova/all-MiniLM-L6-v2"
    model_file: str = "onnx/model_quantized.onnx"
    hub_url: str = ""
    request_bytes: int = 32 * 1024
    run_at: float | None = None
    ask_at: float | None = None
    tone_down: bool = False
    tier: CostClass = "premium"
    opt_in: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    intents: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    log_requests: bool = False
    decider: Literal["local", "claude", "jev", "jev-two-pass"] = "local"
    decider_seconds: float = 2.0
    claude_model: str = "claude-haiku-5-5"
    claude_url: str = "https://api.anthropic.com"
    jev_gateway: Literal["typesafe", "openrouter", "vercel"] = "typesafe"
    jev_url: str = ""
    jev_model: str = ""
    jev_whole_register: bool = False
    server_url: str = ""


@dataclass(frozen=True)
class TypeaheadOptions:
    rows: int = 4
    pause_ms: int = 600
    least_words: int = 2
    subagents: bool = True
    language: Literal["en", "es"] = "en"


def read_router_options(home: Path) -> RouterOptions:
    """The `[router]` settings, unchecked. Every command but the hook checks them through `Settings`."""
    values: dict[str, Any] = {}
    if (home / SETTINGS_FILE).exists():
        import tomllib

        values = tomllib.loads((home / SETTINGS_FILE).read_text("utf-8-sig")).get("router", {})
    for option in fields(RouterOptions):
        if text := os.environ.get(f"SKILLDESK_ROUTER_{option.name.upper()}"):
            if isinstance(option.default, bool):
                values[option.name] = text.lower() in ("1", "t", "true", "y", "yes", "on")
            else:
                values[option.name] = text if isinstance(option.default, str) else json.loads(text)
    return RouterOptions(**values)
