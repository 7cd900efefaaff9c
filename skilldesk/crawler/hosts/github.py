"""GitHub as a git host: a token for git, ids that outlast names, and sizes before any download."""

import base64
from contextlib import AbstractContextManager

from skilldesk.crawler.hosts.git_host import GitHost, RateLimited
from skilldesk.crawler.hosts.github_api import GitHubApi
from skilldesk.crawler.hosts.github_names import record_repository
from skilldesk.git.remote import Remote, open_remote
from skilldesk.settings.keys import secret
from skilldesk.skills.layout import Node
from skilldesk.store.desk import Desk
from skilldesk.store.tables import Source
from skilldesk.store.vocabulary import Standing


class GitHubHost(GitHost):
    def __init__(self, desk: Desk, api: GitHubApi) -> None:
        self.desk, self.api = desk, api

    def open(self, source: Source) -> AbstractContextManager[Remote]:
        url, config = self.desk.settings.github.url, {}
        if token := secret("GITHUB_TOKEN"):
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            # After a redirect git would send the header on to the new host.
            config = {f"http.{url}/.extraHeader": f"Authorization: Basic {basic}", "http.followRedirects": "false"}
        return open_remote(f"{url}/{source.location}.git", self.desk.home.scratch, self.desk.settings.limits, config)

    def confirmed(self, source: Source) -> Source:
        repository = self.api.repository(int(source.key.rpartition(":")[2]) if source.node_id else source.location)
        with self.desk.db.write() as session:
            return record_repository(session, self.api, repository)

    def listing(self, source: Source, commit: str) -> dict[str, Node] | None:
        try:
            return self.api.listing(source.location, commit) if self.api.has_token else None
        except RateLimited:
            # git alone is enough for a source that a person asked for; the rest wait for the sizes.
            if source.standing != Standing.WATCHED:
                raise
            return None
