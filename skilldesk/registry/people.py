"""Who is deciding, and whether they may."""

import getpass
import os
import sys
from dataclasses import dataclass
from typing import Literal

from skilldesk.errors import SkilldeskError
from skilldesk.settings.load import SignInSettings


@dataclass(frozen=True)
class Person:
    name: str
    # False for the operating system's user, who could change the database directly in any case.
    signed_in: bool = False
    verified: bool = False

    def role(self, settings: SignInSettings) -> Literal["reviewer", "viewer", ""]:
        if not self.signed_in or self._is_among(settings.reviewers):
            return "reviewer"
        return "viewer" if self._is_among(settings.viewers) else ""

    def must_be_reviewer(self, settings: SignInSettings) -> None:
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


def local_user() -> Person:
    try:
        return Person(getpass.getuser())
    except (KeyError, OSError):  # A container's user often has no name.
        if sys.platform == "win32":
            return Person("unknown")
        return Person(f"uid {os.getuid()}")
