"""What a failure of git means. git tells it only in words, and this is the one place that reads them."""

from skilldesk.errors import SkilldeskError
from skilldesk.text.display import one_line

_LOGIN_REFUSALS = ("could not read Username", "could not read Password", "Authentication failed")
_OWN_LOGIN = "Check that your own git can read it."
_OTHER_LOGINS = "If your own git can read it, name it to `skilldesk crawl`; on GitHub, GITHUB_TOKEN also serves."


class Throttled(SkilldeskError):
    """The host is turning downloads away, through no fault of the repository's."""


class Unreachable(SkilldeskError):
    """The host gave no answer about the repository."""


class UntrustedCertificate(Unreachable):
    """git does not trust the host's certificate."""


def fault_in(stderr: str, with_login: bool) -> SkilldeskError:
    if "unauthenticated downloads" in stderr or "returned error: 429" in stderr:
        return Throttled("Its host is limiting downloads. The next run tries again.")
    cause = next((line for line in stderr.splitlines() if line.startswith(("fatal:", "error:"))), stderr)
    if any(words in cause for words in _LOGIN_REFUSALS):
        advice = _OWN_LOGIN if with_login else _OTHER_LOGINS
        return SkilldeskError(f"It is missing or private, or the login was refused. Check the address. {advice}")
    cause = one_line(cause.removeprefix("fatal: "), 240).rstrip(".")
    if "certificate" in cause:
        return UntrustedCertificate(f"git failed: {cause}. Add its authority to the system's, or to SSL_CERT_FILE.")
    message = f"git failed: {cause}. Check the address and the network."
    if "unable to access" in cause and "returned error: 4" not in cause:
        return Unreachable(message)
    return SkilldeskError(message)
