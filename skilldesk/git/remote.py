"""Running git against a repository elsewhere, within limits on time, output and disk."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from skilldesk.disk import NO_WINDOW
from skilldesk.errors import SkilldeskError
from skilldesk.git.environment import environment_for
from skilldesk.git.faults import UntrustedCertificate, fault_in
from skilldesk.network.certificates import named_files
from skilldesk.skills.limits import Limits


class TooMuchOutput(Exception):
    """git printed more than its caller would read."""


def require_git() -> None:
    if not shutil.which("git"):
        raise SkilldeskError("git is not on the PATH. Install git, then try again.")


class Remote:
    """A repository elsewhere, and a scratch one here to fetch it into."""

    def __init__(self, url: str, folder: Path, limits: Limits, config: Mapping[str, str], with_login: bool) -> None:
        self.url = url
        self.folder = folder
        self.limits = limits
        self._with_login = with_login
        self._deadline = time.monotonic() + limits.git_seconds
        place = {"GIT_DIR": str(folder)}
        self.environment = environment_for(url, config, with_login=False) | place
        # A person's own settings apply only to talking with the host.
        self._outward = environment_for(url, config, with_login=True) | place if with_login else self.environment

    def ask(self, *arguments: str, lines: Collection[str] = ()) -> bytes:
        """Runs a command that talks with the host."""
        try:
            return self.run(*arguments, lines=lines, is_outward=True)
        except UntrustedCertificate:
            if not (files := named_files()):
                raise
        # Only now, since this takes the place of whatever git trusted before.
        bundle = self.folder / "trusted.pem"
        bundle.write_bytes(b"\n".join(Path(file).read_bytes() for file in files))
        self._outward["GIT_SSL_CAINFO"] = str(bundle)
        return self.run(*arguments, lines=lines, is_outward=True)

    def fetch(self, objects: Collection[str]) -> None:
        """Fetches commits without their blobs, and the blobs that are named."""
        if not (self.folder / "HEAD").exists():
            hashing = "sha256" if len(next(iter(objects))) > 40 else "sha1"
            self.run("init", "-q", "--bare", "--template=", f"--object-format={hashing}")
            self.run("remote", "add", "--", "origin", self.url)
        options = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"]
        if self.url.startswith("file:"):
            options.append("--upload-pack=git -c uploadpack.allowFilter=true upload-pack")
        self.ask("-c", "fetch.negotiationAlgorithm=noop", "fetch", "-q", *options, "origin", lines=objects)

    def run(
        self,
        *arguments: str,
        lines: Collection[str] = (),
        most_output: int = 0,
        may_cut: bool = False,
        is_outward: bool = False,
    ) -> bytes:
        """Runs git with `lines` as its input. Output past `most_output` raises TooMuchOutput, unless it may be cut."""
        most_output = most_output or self.limits.clone_bytes
        environment = self._outward if is_outward else self.environment
        with ExitStack() as stack:
            stdin, stdout, stderr = (stack.enter_context(tempfile.TemporaryFile(dir=self.folder)) for _ in range(3))
            stdin.write("".join(f"{line}\n" for line in lines).encode())
            stdin.seek(0)
            process = subprocess.Popen(
                ["git", *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=environment,
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
            try:
                self._supervise(process, stdout.fileno(), most_output)
                if process.returncode:
                    stderr.seek(0)
                    raise fault_in(stderr.read(4000).decode(errors="replace"), self._with_login)
            except TooMuchOutput:
                if not may_cut:
                    raise
            finally:
                _end(process)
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


def _end(process: subprocess.Popen[bytes]) -> None:
    """Kills git and the helpers that it started, if it is still running."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def open_remote(
    url: str, scratch: Path, limits: Limits, config: Mapping[str, str], *, with_login: bool = False
) -> Iterator[Remote]:
    require_git()
    scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield Remote(url, Path(folder), limits, config, with_login)


def clear_leftovers(scratch: Path, limits: Limits) -> None:
    """Deletes the scratch repositories that a killed crawl left behind."""
    for folder in scratch.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > 3600 + limits.git_seconds:
                shutil.rmtree(folder, ignore_errors=True)
