"""What `connect` set up on this laptop, and how to put back each file that it wrote."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from skilldesk.laptop.agents.locations import AGENTS, Delivery, folders_in, root_for
from skilldesk.skills.entry import Kind

TIMER_NAME = "skilldesk-resync"


class Written(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    # None where there was no file.
    before: bytes | None
    sha256: str


class ClaudeSetup(BaseModel):
    """How each part reaches Claude Code. A company's policy may leave no way but a plugin."""

    skills: Delivery = Delivery.FILES
    hooks: Delivery = Delivery.FILES
    band: Delivery = Delivery.FILES
    # The register's name, which is that of its marketplace and of its plugin.
    register_name: str = ""
    # The plugins of entries from that marketplace that are switched on.
    teams_plugins: list[str] = []


class Connection(BaseModel):
    source: str
    agents: list[str] = []
    # By agent, the folder that holds its `skills`. Agents that read the same one share it.
    roots: dict[str, Path] = {}
    claude: ClaudeSetup = ClaudeSetup()
    # What the hooks, the band and the timer run.
    program: list[str] = []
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
        hooked = [name for name in self.agents if AGENTS[name].hooks_file]
        return {AGENTS[name].own / AGENTS[name].hooks_file: name for name in hooked}

    def root_of(self, agent: str) -> Path:
        return self.roots.get(agent) or root_for(agent)

    @property
    def folders(self) -> dict[str, dict[Kind, Path]]:
        """What there is to sync, each under the first agent that reads it."""
        firsts: dict[Path, str] = {}
        for agent in filter(self.agents.__contains__, AGENTS):
            firsts.setdefault(self.root_of(agent), agent)
        return {agent: folders_in(root, agent) for root, agent in firsts.items()}
