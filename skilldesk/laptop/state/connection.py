"""What `connect` set up on this laptop, and how to put back each file that it wrote."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from skilldesk.laptop.agents.locations import AGENTS, settings_file

TIMER_NAME = "skilldesk-resync"


class Written(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    # None where there was no file.
    before: bytes | None
    sha256: str


class Connection(BaseModel):
    source: str
    agents: list[str] = []
    has_band: bool = False
    # Without notes, the hook stays to warn that revocations are not arriving.
    gives_notes: bool = True
    scheduler: str = ""
    timer_name: str = TIMER_NAME
    # Why the timer's last sync failed. A sync by hand, which may have another environment, leaves it.
    timer_problem: str = ""
    # The variables that `connect` worked with, and that a timer's environment lacks.
    variables: dict[str, str] = {}
    written: dict[Path, Written] = {}
    made_folders: list[Path] = []
    # Folders that the user was already syncing, which are theirs to keep.
    synced_before: list[Path] = []

    @property
    def hooks_files(self) -> dict[Path, str]:
        """The agent whose hooks each file holds."""
        return {settings_file(agent, project=False): agent for agent in self.agents if AGENTS[agent].hooks_file}
