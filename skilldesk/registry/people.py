"""Who is deciding, and whether they may."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

from sqlmodel import Session

from skilldesk.errors import SkilldeskError
from skilldesk.settings.load import SignInSettings
from skilldesk.store.queries import find_one
from skilldesk.store.team_tables import Removal
from skilldesk.store.vocabulary import KnownBy


@dataclass(frozen=True)
class Person:
    name: str
    # False for the operating system's user, who could change the database directly in any case.
    signed_in: bool = False
    verified: bool = False

    @property
    def known_by(self) -> KnownBy:
        return KnownBy.SIGN_IN if self.signed_in else KnownBy.LOCAL_ACCOUNT

    def role(self, settings: SignInSettings) -> Literal["reviewer", "viewer", ""]:
        if not self.signed_in or self._is_among(settings.reviewers):
            return "reviewer"
        return "viewer" if self._is_among(settings.viewers) else ""

    def must_be_reviewer(self, settings: SignInSettings, session: Session) -> None:
        if self.signed_in and is_removed(session, self.name):
            raise SkilldeskError(f"{self.name} has been removed from this desk.")
        if self.role(settings) != "reviewer":
            raise SkilldeskError(f"{self.name} is not a reviewer. Add the address to signin.reviewers.")

    def _is_among(self, listed: list[str]) -> bool:
        """An item of the list is an address, or a domain with or without its @."""
        # ASCII only: lower-casing would turn the Kelvin sign into somebody else's k.
        if not (self.verified and self.name.isascii() and "@" in self.name):
            return False
        address = self.name.lower()
        domain = address.rpartition("@")[2]
        return any(item.strip().lower() in (address, domain, f"@{domain}") for item in listed)


def role_of(address: str, settings: SignInSettings) -> str:
    """Return the role that the address has once it has signed in."""
    return Person(address, signed_in=True, verified=True).role(settings)


def removal_of(session: Session, address: str) -> Removal | None:
    """Return the one that is in force."""
    return find_one(session, Removal, address=address.lower(), until=None)


def is_removed(session: Session, address: str) -> bool:
    return removal_of(session, address) is not None


def local_user() -> Person:
    """Ask the system, since anyone can set USER."""
    if sys.platform == "win32":
        return Person(os.getlogin())
    import pwd

    try:
        return Person(pwd.getpwuid(os.getuid()).pw_name)
    except KeyError:  # A container's user often has no name.
        return Person(f"uid {os.getuid()}")
