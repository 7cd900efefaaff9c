"""What `connect` set up on this laptop, and how to put back each file that it wrote."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from skilldesk.disk import write_atomically
from skilldesk.errors import SkilldeskError
from skilldesk.home import Home
from skilldesk.laptop.agents import AGENTS, settings_file
from skilldesk.settings.keys import secret

_VARIABLES = [agent.variable for agent in AGENTS.values() if agent.variable]


class Written(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    # None where there was no file.
    before: bytes | None
    sha256: str


class Connection(BaseModel):
    source: str
    agents: list[str] = []
    has_band: bool = False
    scheduler: str = ""
    # Those that move an agent's folder. A timer's environment lacks them.
    variables: dict[str, str] = {}
    written: dict[Path, Written] = {}
    made_folders: list[Path] = []
    # Folders that the user was already syncing, which are theirs to keep.
    synced_before: list[Path] = []

    @property
    def hooks_files(self) -> dict[Path, str]:
        """Each with its agent."""
        return {settings_file(agent, project=False): agent for agent in self.agents if AGENTS[agent].hooks_file}

    def save(self, home: Home) -> None:
        home.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        # The copy of an agent's settings may hold keys.
        write_atomically(home.connection, self.model_dump_json(indent=2).encode(), 0o600)

    @contextmanager
    def as_connected(self) -> Iterator[None]:
        before = agent_variables()
        _set_variables(self.variables)
        try:
            yield
        finally:
            _set_variables(before)


def agent_variables() -> dict[str, str]:
    return {name: str(Path(value).absolute()) for name in _VARIABLES if (value := os.environ.get(name))}


def _set_variables(values: Mapping[str, str]) -> None:
    for name in _VARIABLES:
        os.environ.pop(name, None)
    os.environ.update({name: values[name] for name in _VARIABLES if name in values})


def read_connection(home: Home) -> Connection | None:
    try:
        return Connection.model_validate_json(home.connection.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise SkilldeskError(f"{home.connection} is damaged. Delete it, then run `skilldesk connect` again.") from None


def token_for(home: Home, source: str) -> str:
    """The stored token is for the source that it was stored with, and no other."""
    return secret("SKILLDESK_TOKEN") or stored_token(home, source)


def stored_token(home: Home, source: str) -> str:
    try:
        stored_for, _, token = home.token.read_text("utf-8").partition("\n")
    except (OSError, ValueError):
        return ""
    return token.strip() if stored_for == source else ""


def store_token(home: Home, source: str, token: str) -> None:
    write_atomically(home.token, f"{source}\n{token}\n".encode(), 0o600)
