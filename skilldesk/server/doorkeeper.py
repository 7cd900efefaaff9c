"""Who a request is from: a person by their token or their browser's cookie, or anyone with the shared token."""

import hmac
import time
from dataclasses import dataclass

from anyio import CapacityLimiter, to_thread

from skilldesk.export.key import signing_secret
from skilldesk.export.visits import SIGNED_IN, signed_in_subject, subject_of
from skilldesk.fleet.check_ins import Sender
from skilldesk.fleet.people import find_token, has_people
from skilldesk.network.origins import is_loopback
from skilldesk.protocol.tokens import token_hash
from skilldesk.registry.people import is_removed, role_of
from skilldesk.store.desk import Desk

# For this long, what the database said is believed. A removal must take effect within five seconds.
_BELIEVED_SECONDS = 1
_MOST_REMEMBERED = 10_000


@dataclass(frozen=True)
class Visitor(Sender):
    # The hash of their token, or what `signed_in_subject` gives. It is empty where the server asks for neither.
    subject: str = ""
    has_ended: bool = False

    @property
    def name(self) -> str:
        return "shared-token" if self.has_shared_token else self.address or "-"


class Doorkeeper:
    def __init__(self, desk: Desk, shared_token: str) -> None:
        self.desk = desk
        self._shared_hash = token_hash(shared_token) if shared_token else ""
        settings = desk.settings
        self._is_closed = bool(shared_token or settings.signin.metadata_url) or not is_loopback(settings.server.host)
        self._known: dict[str, tuple[float, Visitor | None]] = {}
        # Its own threads, so that a crowd at the door keeps no prompt waiting.
        self._threads = CapacityLimiter(4)

    async def by_token(self, token: str) -> Visitor | None:
        return await self._visitor(token_hash(token))

    async def by_cookie(self, cookie: str, seconds: int) -> Visitor | None:
        subject = await to_thread.run_sync(self._subject_in, cookie, seconds, limiter=self._threads)
        return await self._visitor(subject) if subject else None

    async def anyone(self) -> Visitor | None:
        """A server on loopback asks for nothing until it has a token or sign-in, or somebody has a token."""
        return None if self._is_closed else await self._visitor("")

    def _subject_in(self, cookie: str, seconds: int) -> str:
        return subject_of(cookie, signing_secret(self.desk.db), seconds)

    async def _visitor(self, subject: str) -> Visitor | None:
        if subject and hmac.compare_digest(subject.encode(), self._shared_hash.encode()):
            return Visitor(has_shared_token=True, subject=subject)
        asked_at, visitor = self._known.get(subject, (0, None))
        # A token that was unknown a moment ago may just have been made.
        if not visitor or time.monotonic() - asked_at > _BELIEVED_SECONDS:
            asked_at = time.monotonic()
            visitor = await to_thread.run_sync(self._look_up, subject, limiter=self._threads)
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            self._known[subject] = (asked_at, visitor)
        return visitor

    def _look_up(self, subject: str) -> Visitor | None:
        if not subject:
            with self.desk.db.read() as session:
                return None if has_people(session) else Visitor()
        if subject.startswith(SIGNED_IN):
            return self._signed_in(subject)
        if token := find_token(self.desk.db, subject):
            return Visitor(token.address, token_sha256=subject, subject=subject, has_ended=bool(token.ended_at))
        return None

    def _signed_in(self, subject: str) -> Visitor | None:
        address, _, _ = subject.removeprefix(SIGNED_IN).partition(" ")
        with self.desk.db.read() as session:
            if is_removed(session, address) or subject != signed_in_subject(session, address):
                return None
        return Visitor(address, subject=subject) if role_of(address, self.desk.settings.signin) else None
