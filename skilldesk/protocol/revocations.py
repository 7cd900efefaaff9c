"""Revocations that outlast the register which told of them, as when it is restored from an older backup.

No clock is read. Each decision has a stamp, and only a stamp that is new here can change what is known.
"""

from collections.abc import Mapping

from pydantic import BaseModel


class Revocation(BaseModel):
    # Empty where the export may not name the entry.
    slug: str = ""
    # False once a person has brought these bytes back.
    stands: bool = True
    # The stamp of each decision seen so far that withdrew them or brought them back.
    stamps: list[str] = []


class Revocations(BaseModel):
    by_digest: dict[str, Revocation] = {}

    def merge(self, withdrawn: Mapping[str, list[str]], stamps: Mapping[str, list[str]]) -> None:
        """Take in those two parts of a register, whether it is newer, older or has forked."""
        slugs = slugs_by_digest(withdrawn)
        for digest in sorted(slugs.keys() | stamps.keys()):
            revocation = self.by_digest.setdefault(digest, Revocation())
            listed = stamps.get(digest, [])
            if listed and listed[-1] not in revocation.stamps:
                revocation.stands = digest in slugs
            revocation.stamps = sorted({*revocation.stamps, *listed})
            revocation.slug = slugs.get(digest) or revocation.slug

    def fall_back_to(self, withdrawn: Mapping[str, list[str]], stamps: Mapping[str, list[str]]) -> None:
        """Accept an older history, after merging it. What it withdraws stands until a later decision is seen."""
        for digest in slugs_by_digest(withdrawn):
            revocation = self.by_digest[digest]
            if not revocation.stands:
                revocation.stands = True
                revocation.stamps = stamps.get(digest, [])

    @property
    def standing(self) -> dict[str, str]:
        """The slug of each digest that is revoked."""
        return {digest: revocation.slug for digest, revocation in self.by_digest.items() if revocation.stands}


def slugs_by_digest(withdrawn: Mapping[str, list[str]]) -> dict[str, str]:
    return {digest: slug for slug, digests in withdrawn.items() for digest in digests}
