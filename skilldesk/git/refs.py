"""A repository's branches and tags, and which of them an address means."""

import re
from dataclasses import dataclass

from skilldesk.errors import SkilldeskError
from skilldesk.git.remote import Remote
from skilldesk.text.display import one_line

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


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
        """The longest ref that starts `feature/new/skills`, or else its first part; and the folder that follows."""
        parts = place.split("/")
        length = next((n for n in range(min(len(parts), 32), 0, -1) if self._find("/".join(parts[:n]))), 1)
        return "/".join(parts[:length]), "/".join(parts[length:])

    def canonical(self, ref: str) -> str:
        """One spelling for each ref, so that it is one source however it was named."""
        short = re.sub("^refs/(heads|tags)/", "", ref)
        ref = short if self._find(short) == self.commit_of(ref) else ref
        return "" if ref in ("HEAD", self.default_branch) else ref

    def _find(self, ref: str) -> str:
        # A commit comes first, or a branch that is named like one could stand in for it.
        if _COMMIT.fullmatch(ref):
            return ref
        names = (f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"{ref}^{{}}", ref)
        return next((self.commits[name] for name in names if name in self.commits), "")


def refs_of(origin: Remote, *, only_head: bool = False) -> Refs:
    """Protocol 0 needs one request, not two."""
    wanted = ["HEAD"] if only_head else ["HEAD", "refs/heads/*", "refs/tags/*"]
    listed = origin.ask("-c", "protocol.version=0", "ls-remote", "--symref", "--", origin.url, *wanted)
    commits, default = {}, ""
    for line in listed.decode(errors="replace").splitlines():
        value, _, name = line.partition("\t")
        if not value.startswith("ref: "):
            commits[name] = value
        elif name == "HEAD":
            default = value.removeprefix("ref: refs/heads/")
    return Refs(commits, default)


def unabbreviated(origin: Remote, refs: Refs, ref: str) -> str:
    """A short commit id in full, which takes the repository's history. Any other ref is left as it is."""
    is_named = f"refs/heads/{ref}" in refs.commits or f"refs/tags/{ref}" in refs.commits
    if is_named or not refs.commits or not re.fullmatch(r"[0-9a-f]{7,39}", ref):
        return ref
    tips = set(refs.commits.values())
    origin.fetch(tips)
    matches = [
        commit for commit in origin.run("rev-list", "--stdin", lines=tips).decode().split() if commit.startswith(ref)
    ]
    return matches[0] if len(matches) == 1 else ref
