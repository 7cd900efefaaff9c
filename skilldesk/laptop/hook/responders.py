"""Choosing what this machine answers a prompt from: the register, what was synced, or all that is installed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skilldesk.home import Home
from skilldesk.laptop.agents.installed import Installed, find_in_plugin_copy, find_installed
from skilldesk.laptop.agents.locations import CLAUDE_CODE, Delivery
from skilldesk.laptop.hook.caller import Caller, EntrySource
from skilldesk.laptop.hook.disk_index import indexes_of
from skilldesk.laptop.hook.laptop_status import LaptopStatus, read_status
from skilldesk.laptop.hook.project import synced_selection
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.published import Published
from skilldesk.router.index.reader import OtherFormat
from skilldesk.router.live import LiveRouter, NoIndex
from skilldesk.router.responder import Responder
from skilldesk.router.route import Router
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.collections import within
from skilldesk.skills.entry import main_file

# Embedding what is installed is spread over prompts, with keywords until it is done.
_EMBEDDING_SECONDS = 0.7


class ResponderFinder:
    """Finds the responders for a caller. It keeps the register's index open between prompts."""

    def __init__(self, home: Home, options: RouterSettings) -> None:
        self.home = home
        self.options = options
        # The model takes longer to load than all the rest, and on a busy machine may come too late.
        self._keywords_alone = replace(options, model="", decider="local")
        self._register = LiveRouter(home, self._keywords_alone)

    def improving(self, caller: Caller, seconds: float = _EMBEDDING_SECONDS) -> Iterator[Responder]:
        """Each responder routes better than the one before. `seconds` may be spent on embedding what is new on disk."""
        items = self._on_disk(caller)
        if items is None:
            self._register.published.require_contact()
            selection = synced_selection(caller.agent)
            quick = Responder.of(self._register)
            yield quick.within(selection.collections, selection.chosen)
            router = Router.over(quick.router.index, self.options, quick.router.withdrawn)
            yield replace(quick, router=router).within(selection.collections, selection.chosen)
            return
        is_teams = bool(items) and all(item.routed is not None for item in items)
        for number, index in enumerate(indexes_of(items, self.home, self.options, seconds)):
            if number == 0:
                yield Responder(Router.over(index, self._keywords_alone), is_teams=is_teams)
            yield Responder(Router.over(index, self.options), is_teams=is_teams)

    def best(self, caller: Caller, seconds: float = _EMBEDDING_SECONDS) -> Responder:
        return list(self.improving(caller, seconds))[-1]

    def _on_disk(self, caller: Caller) -> list[Installed] | None:
        """Returns the skills and subagents to answer from, or None where the register itself is to be used."""
        status = read_status(self.home)
        has_register = not status.is_connected and self._register.published.pointer() is not None
        if (
            has_register
            and caller.scope != EntrySource.INSTALLED
            and (approved := self._approved_after_an_upgrade(caller))
        ):
            return approved
        if caller.scope == EntrySource.TEAM and has_register:
            return None
        if caller.scope == EntrySource.TEAM_OR_INSTALLED and has_register and self._register.current().entries():
            return None
        items = _not_revoked(find_installed(Path(caller.project), caller.agent), status)
        if caller.scope == EntrySource.INSTALLED:
            return items
        if status.skills_by != Delivery.FILES and caller.agent in ("", CLAUDE_CODE):
            in_plugin = _not_revoked(find_in_plugin_copy(self.home.plugin_copy), status)
            items = in_plugin + [item for item in items if not item.prefix]
        synced = [item for item in items if item.routed is not None]
        if synced or status.is_connected:
            return synced
        return None if caller.scope == EntrySource.TEAM else items

    def _approved_after_an_upgrade(self, caller: Caller) -> list[Installed]:
        """Only a command can rebuild the register's index. Until one has, its files are indexed as a laptop's are."""
        published = self._register.published
        try:
            self._register.current()
        except NoIndex as error:
            if not isinstance(error.__cause__, OtherFormat):
                raise
            published.require_contact()
            _, withdrawn = published.state()
            selection = synced_selection(caller.agent)
            entries = [IndexEntry(**row) for row in error.__cause__.entries if row["name"] not in withdrawn]
            return [
                _as_installed(entry, published) for entry in within(entries, selection.collections, selection.chosen)
            ]
        return []


def _as_installed(entry: IndexEntry, published: Published) -> Installed:
    file = published.files_of(entry.digest) / main_file(entry.kind)
    return Installed(entry.kind, str(file), entry.slug, agent="", prefix="", is_off=False, routed=vars(entry))


def published_or_synced(register: LiveRouter) -> Responder:
    """Answers without a database: from the index as it stands or, on a laptop, from what was synced."""
    if not register.published.pointer() or (
        read_status(register.home).is_connected and not register.current().entries()
    ):
        return ResponderFinder(register.home, register.options).best(Caller(), math.inf)
    register.published.require_contact()
    return Responder.of(register)


def _not_revoked(items: list[Installed], status: LaptopStatus) -> list[Installed]:
    """A checkout can bring back what a sync removed."""
    if not any(status.revoked.values()):
        return items
    folders = {item.place.parent for item in items}
    revoked = {folder / name for folder in folders for name in status.revoked_in(folder)}
    return [item for item in items if item.place not in revoked]
