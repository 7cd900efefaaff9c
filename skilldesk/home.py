"""The home folder, and where everything is kept in it."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from skilldesk.disk import expanded


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = folder / "skilldesk.toml"
        self.database = folder / "skilldesk.db"
        self.backups = folder / "backups"
        self.cookie_secret = folder / "cookie-secret"
        self.picks = folder / "picks.jsonl"
        self.collected_picks = folder / "picks.collected.jsonl"
        self.decider_spend = folder / "decider-spend.json"
        # All that this machine knows as a laptop.
        self.laptop = folder / "laptop.json"
        # Which of the team's entries its agents loaded, in a file for each day.
        self.uses = folder / "uses"
        # Plugins for a Claude Code that takes nothing else, and the synced entries among them.
        self.marketplace = folder / "marketplace"
        self.plugin_copy = self.marketplace / "entries"
        # The desk's exports, revocations and ended access, kept here too so that a restore loses none.
        self.exports = folder / "exports.json"
        self.machine_id = folder / "machine-id"
        self.revocations = folder / "revocations.json"
        self.cut_offs = folder / "cut-offs.json"
        # The newest link of the decisions' chain that this home has seen.
        self.anchor = folder / "anchor.json"
        # The rest is made again when it is missing.
        self.sources = folder / "sources"
        self.last_warning = folder / "last-warning"
        self.last_sync_started = folder / "last-sync-started"
        self.conversations = folder / "conversations"
        self.laptop_lock = folder / "laptop.lock"
        self.index = folder / "index"
        self.approved = folder / "approved"
        self.export_cache = folder / "export-cache.db"
        self.embeddings = folder / "embeddings.db"
        self.queue_index = folder / "queue-index"
        self.installed_indexes = folder / "installed"
        self.scratch = folder / "scratch"
        self.server_address = folder / "server.json"
        self.router_address = folder / "router.json"
        self.router_lock = folder / "router.lock"
        self.router_log = folder / "router.log"
        self.model_failure = folder / "model-unavailable"
        self.export_locks = folder / "locks"
        self.cut_offs_lock = folder / "cut-offs.lock"
        self.picks_lock = folder / "picks.lock"
        self.upgrade_lock = folder / "upgrade.lock"

    def earlier_laptop_files(self) -> list[Path]:
        """Return those of format 0010 that are still to be gathered into the laptop's record."""
        files = [self.folder / name for name in ("connection.json", "token", "sync-failing", "check-ins.json")]
        return [file for file in files if file.exists()] + list(self.sources.glob("*/known.json"))

    def make_private(self) -> None:
        """Make the folder if need be, and take away what others could read of one that was there."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        own = {*vars(self).values(), *self.folder.glob("*.db-*")} - {self.folder}
        for path in own:
            _keep_only(path, 0o700)
        # Any other folder may be an export, to which a web server must be able to pass.
        has_others = any(path not in own and path.is_dir() for path in self.folder.glob("*"))
        _keep_only(self.folder, 0o711 if has_others else 0o700)


def _keep_only(path: Path, permissions: int) -> None:
    # It may be missing, or someone else's. A folder that is everyone's, as /tmp is, is not ours to close.
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o777 & ~permissions and not mode & stat.S_ISVTX:
            path.chmod(mode & permissions)


def default_home() -> Home:
    if named := os.environ.get("SKILLDESK_HOME"):
        return Home(expanded(named).absolute())
    from platformdirs import user_data_path

    return Home(user_data_path("skilldesk"))
