"""A git commit as a tree, fetched without a checkout and without the blobs that are not needed."""

import base64
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.settings import Settings, secret
from skilldesk.skills.layout import Found, Mode, Node, ancestors
from skilldesk.skills.text import one_line

MODES: dict[str, Mode] = {"100755": "executable", "120000": "link", "160000": "submodule"}
_KEPT_VARIABLES = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_EXEC_PATH")
_LONGEST_LOG = 64 * 1024**2
_BYTES_AN_ENTRY = 300


class TooMuchOutput(Exception):
    pass


def require_git() -> None:
    if not shutil.which("git"):
        raise SkilldeskError("git is not on the PATH. Install git, then try again.")


class Remote:
    """A repository elsewhere, and a scratch one here to fetch it into."""

    def __init__(self, url: str, folder: Path, settings: Settings) -> None:
        self.url, self.folder, self.limits = url, folder, settings.limits
        self._deadline = time.monotonic() + settings.limits.git_seconds
        config = {"credential.helper": "", "gc.auto": "0", "maintenance.auto": "false", "fetch.unpackLimit": "1"}
        if (token := secret("GITHUB_TOKEN")) and url.startswith(f"{settings.github.url}/"):
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config[f"http.{settings.github.url}/.extraHeader"] = f"Authorization: Basic {basic}"
            # After a redirect git would send the header on to the new host.
            config["http.followRedirects"] = "false"
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name in _KEPT_VARIABLES or not (name.startswith("GIT_") or name.endswith(("_TOKEN", "_KEY", "_SECRET")))
        } | {
            "GIT_DIR": str(folder),
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_COUNT": str(len(config)),
            "LC_ALL": "C",
        }
        for number, (key, value) in enumerate(config.items()):
            self.environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}

    def head(self) -> str:
        """The default branch's commit, or '' for an empty repository. Protocol 0 needs one request, not two."""
        listed = self.run("-c", "protocol.version=0", "ls-remote", "--", self.url, "HEAD").decode(errors="replace")
        return next((line.split()[0] for line in listed.splitlines() if line.endswith("\tHEAD")), "")

    def fetch(self, objects: Collection[str]) -> None:
        serve = ["--upload-pack=git -c uploadpack.allowFilter=true upload-pack"] if self.url.startswith("file:") else []
        options = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"]
        self.run("-c", "fetch.negotiationAlgorithm=noop", "fetch", "-q", *options, *serve, "origin", lines=objects)

    def run(self, *arguments: str, lines: Collection[str] = (), most_output: int = 0, may_cut: bool = False) -> bytes:
        most_output = most_output or self.limits.clone_bytes
        with ExitStack() as stack:
            stdin, stdout, stderr = (stack.enter_context(tempfile.TemporaryFile(dir=self.folder)) for _ in range(3))
            stdin.write("".join(f"{line}\n" for line in lines).encode())
            stdin.seek(0)
            process = subprocess.Popen(
                ["git", *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=self.environment,
                start_new_session=True,
            )
            try:
                self._supervise(process, stdout.fileno(), most_output)
            except TooMuchOutput:
                if not may_cut:
                    raise
            else:
                if process.returncode:
                    stderr.seek(0)
                    raise SkilldeskError(_explained(stderr.read(4000).decode(errors="replace")))
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            stdout.seek(0)
            return stdout.read(most_output)

    def _supervise(self, process: subprocess.Popen[bytes], output: int, most_output: int) -> None:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            if os.fstat(output).st_size > most_output:
                raise TooMuchOutput
            if self._disk_use() > self.limits.clone_bytes:
                raise SkilldeskError(f"Its download is larger than limits.clone_bytes ({self.limits.clone_bytes:,}).")
            if process.returncode is not None:
                return
            if time.monotonic() > self._deadline:
                raise SkilldeskError(f"git took longer than limits.git_seconds ({self.limits.git_seconds}).")

    def _disk_use(self) -> int:
        total = 0
        for path in self.folder.glob("objects/*/*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total


def _explained(stderr: str) -> str:
    cause = next((line for line in stderr.splitlines() if line.startswith(("fatal:", "error:"))), stderr)
    if "could not read Username" in cause or "Authentication failed" in cause:
        return "It is missing or private, or the token was refused. Check the address and GITHUB_TOKEN."
    return f"git failed: {one_line(cause.removeprefix('fatal: '), 240).rstrip('.')}. Check the address and the network."


@contextmanager
def remote(url: str, settings: Settings) -> Iterator[Remote]:
    require_git()
    scratch = settings.home / "scratch"
    scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield Remote(url, Path(folder), settings)


def clear_leftovers(settings: Settings) -> None:
    """Scratch repositories that a killed crawl left behind."""
    for folder in (settings.home / "scratch").glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > 3600 + settings.limits.git_seconds:
                shutil.rmtree(folder, ignore_errors=True)


class GitTree:
    def __init__(self, origin: Remote, commit: str, known: dict[str, Node] | None = None) -> None:
        """`known` is the same commit's listing with sizes, where an API gave one."""
        self.name = origin.url.rstrip("/").rpartition("/")[2].removesuffix(".git")
        self.commit = commit
        self._origin = origin
        origin.run("init", "-q", "--bare", "--template=", f"--object-format={'sha256' if len(commit) > 40 else 'sha1'}")
        origin.run("remote", "add", "--", "origin", origin.url)
        origin.fetch([commit])
        self.listing = known or self._list()
        objects = origin.run("rev-list", "--objects", "--no-object-names", "--missing=print", "--no-walk", commit)
        self._missing = {line[1:] for line in objects.decode().split() if line.startswith("?")}
        self._reader: subprocess.Popen[bytes] | None = None

    def _list(self) -> dict[str, Node]:
        most = self._origin.limits.repository_entries
        try:
            output = self._origin.run("ls-tree", "-r", "-z", self.commit, most_output=most * _BYTES_AN_ENTRY)
            if output.count(b"\0") > most:
                raise TooMuchOutput
        except TooMuchOutput:
            raise SkilldeskError(f"It holds more than limits.repository_entries ({most:,}).") from None
        listing = {}
        for line in output.decode("utf-8", "surrogateescape").split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, _, oid = about.split()
            listing[path] = Node(MODES.get(mode, "file"), oid, None)
        return listing

    def fetch(self, paths: Collection[str]) -> None:
        objects = {self.listing[path].version for path in paths}
        if missing := objects & self._missing:
            self.close()
            self._origin.fetch(sorted(missing))
            self._missing -= missing
        checked = self._origin.run("cat-file", "--batch-check=%(objectname) %(objectsize)", lines=objects)
        sizes = dict(line.split() for line in checked.decode().splitlines())
        if "missing" in sizes.values():
            raise SkilldeskError("The server did not send every file. Crawl it again.")
        for path in paths:
            self.listing[path] = self.listing[path]._replace(size=int(sizes[self.listing[path].version]))

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        self._reader = self._reader or subprocess.Popen(
            ["git", "cat-file", "--batch=%(objectsize)"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._origin.environment,
        )
        assert self._reader.stdin and self._reader.stdout
        contents = {}
        for path in paths:
            self._reader.stdin.write(f"{self.listing[path].version}\n".encode())
            self._reader.stdin.flush()
            size = self._reader.stdout.readline().strip()
            contents[path] = self._reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
            if not size.isdigit() or len(contents[path]) != int(size):
                raise SkilldeskError(f"git could not read {one_line(path)}. Crawl it again.")
        return contents

    def close(self) -> None:
        if self._reader:
            self._reader.kill()
            self._reader.communicate()
            self._reader = None

    def last_change(self, found: Found) -> float | None:
        if found.kind == "skill" and found.folder:
            return self._changes.get(found.folder)
        return max((self._changes[path] for path in found.members if path in self._changes), default=None)

    @cached_property
    def _changes(self) -> dict[str, float]:
        """When each file and folder first appears in the log, which is its last change."""
        options = ["--first-parent", "--diff-merges=first-parent", "--no-renames", "--name-only", "-z"]
        log = self._origin.run(
            "log", *options, "--format=%x00%x00%ct", self.commit, most_output=_LONGEST_LOG, may_cut=True
        )
        changes: dict[str, float] = {}
        # No path is empty, so a run of NULs can only be the start of a commit.
        for commit in log.decode("utf-8", "surrogateescape").split("\0\0\0"):
            date, *paths = commit.lstrip("\0").replace("\0\n", "\0", 1).split("\0")
            for path in paths if date.isdigit() else []:
                for place in (path, *ancestors(path)):
                    if place in changes:
                        break
                    changes[place] = float(date)
        return changes
