"""The home folder, and where everything is kept in it."""

import os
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
        self.connection = folder / "connection.json"
        self.token = folder / "token"
        # There since the first of a run of failed hourly syncs.
        self.sync_failing = folder / "sync-failing"
        # The exports that were made here, and the sources that were synced from.
        self.exports = folder / "exports.json"
        self.sources = folder / "sources"
        self.check_ins = folder / "check-ins.json"
        # The rest is made again when it is missing.
        self.index = folder / "index"
        self.approved = folder / "approved"
        self.export_memo = folder / "export-cache.db"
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
        self.picks_lock = folder / "picks.lock"
        self.upgrade_lock = folder / "upgrade.lock"


def default_home() -> Home:
    if named := os.environ.get("SKILLDESK_HOME"):
        return Home(expanded(named).absolute())
    from platformdirs import user_data_path

    return Home(user_data_path("skilldesk"))
