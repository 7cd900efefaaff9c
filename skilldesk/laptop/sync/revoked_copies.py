"""Finding revoked bytes in a folder, under whatever name and whoever put them there."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path

from skilldesk.git.working_copy import committed_files, committed_names
from skilldesk.skills.hashes import digests_at, digests_of

# A user's own skill may hold a whole node_modules, which is not worth hashing every hour.
_MOST_PATHS = 10_000


def revoked_copies(folder: Path, revoked: Collection[str]) -> set[str]:
    """Return the names in the folder whose bytes have one of these digests."""
    names = set()
    for path in folder.glob("[!.]*"):
        is_huge = any(islice(path.rglob("*"), _MOST_PATHS, None))
        if not is_huge and any(digest in revoked for digest in digests_at(path)):
            names.add(path.name)
    return names


def committed_copies(folder: Path, revoked: Mapping[str, str], leaving: Collection[str]) -> dict[str, set[str]]:
    """Return the revoked digests in git's last commit, by name. `leaving` were just found on disk."""
    digests_by_slug = defaultdict(set)
    for digest, slug in revoked.items():
        digests_by_slug[slug].add(digest)
    copies = {}
    for name in committed_names(folder):
        namesakes = digests_by_slug[name.removesuffix(".md")]
        if name in leaving or namesakes:
            files = committed_files(folder, name)
            hashes = {file.path: [file.sha256, "755" if file.executable else "644"] for file in files}
            found = digests_of(hashes) & revoked.keys()
            # git may have dropped a file or changed its line ends, so a namesake that has gone from disk counts too.
            if found or not (folder / name).exists():
                copies[name] = found or namesakes
    return copies
