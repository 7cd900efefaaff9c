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
    # Of each decision, heard of so far, that withdrew them or brought them back.
    stamps: list[str] = []


class Revocations(BaseModel):
    by_digest: dict[str, Revocation] = {}

    def hear(self, withdrawn: Mapping[str, list[str]], turns: Mapping[str, list[str]]) -> None:
        """Take in those two parts of a register, whether it is newer, older or has forked."""
        slugs = {digest: slug for slug, digests in withdrawn.items() for digest in digests}
        for digest in sorted(slugs.keys() | turns.keys()):
            known = self.by_digest.setdefault(digest, Revocation())
            stamps = turns.get(digest, [])
            if stamps and stamps[-1] not in known.stamps:
                known.stands = digest in slugs
            known.stamps = sorted({*known.stamps, *stamps})
            known.slug = slugs.get(digest) or known.slug

    def fall_back_to(self, withdrawn: Mapping[str, list[str]], turns: Mapping[str, list[str]]) -> None:
        """After `hear`, for an older history that a person accepts. What it withdraws stands until a later turn."""
        for digest in (digest for digests in withdrawn.values() for digest in digests):
            if not self.by_digest[digest].stands:
                self.by_digest[digest].stands = True
                self.by_digest[digest].stamps = turns.get(digest, [])

    @property
    def standing(self) -> dict[str, str]:
        """The slug of each digest that is revoked."""
        return {digest: known.slug for digest, known in self.by_digest.items() if known.stands}
