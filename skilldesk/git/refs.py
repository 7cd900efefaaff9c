"""A repository's branches and tags, and which of them an address means."""

import re
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.git.remote import Remote
from skilldesk.text.display import one_line

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Between the slashes of one ref.
_MOST_PARTS = 32


@dataclass(frozen=True)
class Refs:
    # By full name, such as refs/heads/main, and HEAD.
    commits: dict[str, str]
    default_branch: str

    def commit_of(self, ref: str) -> str:
        """'' is the default branch, which has no commit in an empty repository."""
        if not ref:
            return self.commits.get("HEAD", "")
        if commit := self._find(ref):
            return commit
        raise SkilldeskError(f"It has no branch, tag or commit {one_line(ref)}. Check the address.")

    def split(self, place: str) -> tuple[str, str]:
        """Splits `feature/new/skills` into the longest ref that starts it, or else its first part, and a folder."""
        parts = place.split("/")
        length = min(len(parts), _MOST_PARTS)
        while length > 1 and not self._find("/".join(parts[:length])):
            length -= 1
        return "/".join(parts[:length]), "/".join(parts[length:])

    def canonical(self, ref: str) -> str:
        """Returns one spelling for each ref, so that it is one source however it was named."""
        short = re.sub("^refs/(heads|tags)/", "", ref)
        if self._find(short) == self.commit_of(ref):
            ref = short
        return "" if ref in ("HEAD", self.default_branch) else ref

    def _find(self, ref: str) -> str:
        # A commit comes first, or a branch that is named like one could stand in for it.
        if _COMMIT.fullmatch(ref):
            return ref
        names = (f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"{ref}^{{}}", ref)
        return next((self.commits[name] for name in names if name in self.commits), "")


def refs_of(origin: Remote, *, only_head: bool = False) -> Refs:
    wanted = ["HEAD"] if only_head else ["HEAD", "refs/heads/*", "refs/tags/*"]
    # Protocol 0 needs one request, not two.
    listed = origin.ask("-c", "protocol.version=0", "ls-remote", "--symref", "--", origin.url, *wanted)
    commits = {}
    default = ""
    for line in listed.decode(errors="replace").splitlines():
        value, _, name = line.partition("\t")
        if not value.startswith("ref: "):
            commits[name] = value
        elif name == "HEAD":
            default = value.removeprefix("ref: refs/heads/")
    return Refs(commits, default)


def unabbreviated(origin: Remote, refs: Refs, ref: str) -> str:
    """Returns a short commit id in full, for which it fetches the history. Any other ref is left as it is."""
    is_named = f"refs/heads/{ref}" in refs.commits or f"refs/tags/{ref}" in refs.commits
    if is_named or not refs.commits or not re.fullmatch(r"[0-9a-f]{7,39}", ref):
        return ref
    tips = set(refs.commits.values())
    origin.fetch(tips)
    history = origin.run("rev-list", "--stdin", lines=tips).decode().split()
    matches = [commit for commit in history if commit.startswith(ref)]
    return matches[0] if len(matches) == 1 else ref
