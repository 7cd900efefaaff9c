"""Running git against a repository elsewhere, within limits on time, output and disk."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from skilldesk.errors import SkilldeskError
from skilldesk.network.certificates import named_files
from skilldesk.network.origins import origin_of
from skilldesk.network.proxies import is_exempt
from skilldesk.skills.limits import Limits
from skilldesk.text.display import one_line

_KEPT_VARIABLES = (
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GIT_EXEC_PATH",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
_OTHER_LOGINS = "If your own git can read it, name it to `skilldesk crawl`; on GitHub, GITHUB_TOKEN also serves."


class TooMuchOutput(Exception):
    pass


class Throttled(SkilldeskError):
    """The host is turning downloads away, through no fault of the repository's."""


class Unreachable(SkilldeskError):
    """The host gave no answer about the repository."""


class UntrustedCertificate(Unreachable):
    pass


def require_git() -> None:
    if not shutil.which("git"):
        raise SkilldeskError("git is not on the PATH. Install git, then try again.")


class Remote:
    """A repository elsewhere, and a scratch one here to fetch it into."""

    def __init__(self, url: str, folder: Path, limits: Limits, config: Mapping[str, str], with_login: bool) -> None:
        self.url, self.folder, self.limits = url, folder, limits
        self._deadline = time.monotonic() + limits.git_seconds
        given = range(int(os.environ.get("GIT_CONFIG_COUNT") or 0) if with_login else 0)
        config = {
            **{os.environ.get(f"GIT_CONFIG_KEY_{n}", ""): os.environ.get(f"GIT_CONFIG_VALUE_{n}", "") for n in given},
            "core.hooksPath": os.devnull,
            "gc.auto": "0",
            "maintenance.auto": "false",
            "fetch.unpackLimit": "1",
            **config,
        }
        fixed = {
            "GIT_DIR": str(folder),
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GCM_INTERACTIVE": "never",
            "GIT_CONFIG_COUNT": str(len(config)),
            "LC_ALL": "C",
        }
        for number, (key, value) in enumerate(config.items()):
            fixed |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        own = {name: value for name, value in os.environ.items() if name in _KEPT_VARIABLES or name[:4] != "GIT_"}
        own |= _proxy_variables(url)
        no_secrets = {name: value for name, value in own.items() if not name.endswith(("_TOKEN", "_KEY", "_SECRET"))}
        self.environment = no_secrets | fixed | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        asking = {name: value for name, value in os.environ.items() if name == "GIT_ASKPASS"}
        # A person's own settings, with their credential helper, apply only to talking with the host.
        self._outward = own | asking | fixed if with_login else self.environment

    def ask(self, *arguments: str, lines: Collection[str] = ()) -> bytes:
        """Run a command that talks with the host."""
        try:
            return self._run(self._outward, arguments, lines, 0, False)
        except UntrustedCertificate:
            if not (files := named_files()):
                raise
        # Only now, since this takes the place of whatever git trusted before.
        bundle = self.folder / "trusted.pem"
        bundle.write_bytes(b"\n".join(Path(file).read_bytes() for file in files))
        self._outward["GIT_SSL_CAINFO"] = str(bundle)
        return self._run(self._outward, arguments, lines, 0, False)

    def fetch(self, objects: Collection[str]) -> None:
        if not (self.folder / "HEAD").exists():
            hashing = "sha256" if len(next(iter(objects))) > 40 else "sha1"
            self.run("init", "-q", "--bare", "--template=", f"--object-format={hashing}")
            self.run("remote", "add", "--", "origin", self.url)
        serve = ["--upload-pack=git -c uploadpack.allowFilter=true upload-pack"] if self.url.startswith("file:") else []
        options = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"]
        self.ask("-c", "fetch.negotiationAlgorithm=noop", "fetch", "-q", *options, *serve, "origin", lines=objects)

    def run(self, *arguments: str, lines: Collection[str] = (), most_output: int = 0, may_cut: bool = False) -> bytes:
        return self._run(self.environment, arguments, lines, most_output, may_cut)

    def _run(
        self,
        environment: dict[str, str],
        arguments: Sequence[str],
        lines: Collection[str],
        most_output: int,
        may_cut: bool,
    ) -> bytes:
        most_output = most_output or self.limits.clone_bytes
        with ExitStack() as stack:
            stdin, stdout, stderr = (stack.enter_context(tempfile.TemporaryFile(dir=self.folder)) for _ in range(3))
            stdin.write("".join(f"{line}\n" for line in lines).encode())
            stdin.seek(0)
            process = subprocess.Popen(
                ["git", *arguments], stdin=stdin, stdout=stdout, stderr=stderr, env=environment, start_new_session=True
            )
            try:
                self._supervise(process, stdout.fileno(), most_output)
            except TooMuchOutput:
                if not may_cut:
                    raise
            else:
                if process.returncode:
                    stderr.seek(0)
                    raise _explained(stderr.read(4000).decode(errors="replace"), self._outward is not self.environment)
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        if sys.platform == "win32":
                            process.kill()
                        else:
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


def _proxy_variables(url: str) -> dict[str, str]:
    """So that git chooses a proxy as our HTTP clients do."""
    variables: dict[str, str] = {}
    if not origin_of(url):
        return variables
    if is_exempt(url):
        variables["no_proxy"] = "*"
    elif "http_proxy" not in os.environ and "HTTP_PROXY" in os.environ:
        variables["http_proxy"] = os.environ["HTTP_PROXY"]
    return variables


def _explained(stderr: str, with_login: bool) -> SkilldeskError:
    cause = next((line for line in stderr.splitlines() if line.startswith(("fatal:", "error:"))), stderr)
    if "unauthenticated downloads" in stderr or "returned error: 429" in stderr:
        return Throttled("Its host is limiting downloads. The next run tries again.")
    if any(words in cause for words in ("could not read Username", "could not read Password", "Authentication failed")):
        return SkilldeskError(
            "It is missing or private, or the login was refused. Check the address. "
            + ("Check that your own git can read it." if with_login else _OTHER_LOGINS)
        )
    cause = one_line(cause.removeprefix("fatal: "), 240).rstrip(".")
    if "certificate" in cause:
        return UntrustedCertificate(f"git failed: {cause}. Add its authority to the system's, or to SSL_CERT_FILE.")
    message = f"git failed: {cause}. Check the address and the network."
    if "unable to access" in cause and "returned error: 4" not in cause:
        return Unreachable(message)
    return SkilldeskError(message)


@contextmanager
def open_remote(
    url: str, scratch: Path, limits: Limits, config: Mapping[str, str], *, with_login: bool = False
) -> Iterator[Remote]:
    require_git()
    scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield Remote(url, Path(folder), limits, config, with_login)


def clear_leftovers(scratch: Path, limits: Limits) -> None:
    """Scratch repositories that a killed crawl left behind."""
    for folder in scratch.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > 3600 + limits.git_seconds:
                shutil.rmtree(folder, ignore_errors=True)
