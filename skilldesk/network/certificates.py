"""Which certificates are trusted: the system's, and those that the usual variables name."""

import os
import ssl
import sys
from functools import cache

# As OpenSSL, curl and requests call them.
_FILE_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")


def named_files() -> list[str]:
    """Return those that exist, since a variable that another tool left behind should not stop every request."""
    files = dict.fromkeys(os.environ.get(name, "") for name in _FILE_VARIABLES)
    return [file for file in files if os.path.isfile(file)]  # noqa: PTH113 (never raises)


def trusting_context() -> ssl.SSLContext:
    return _context(tuple(named_files()), os.environ.get("SSL_CERT_DIR", ""))


@cache
def _context(files: tuple[str, ...], folder: str) -> ssl.SSLContext:
    context = _systems_context()
    for file in files:
        context.load_verify_locations(cafile=file)
    if folder:
        context.load_verify_locations(capath=folder)
    return context


def _systems_context() -> ssl.SSLContext:
    if sys.platform in ("darwin", "win32"):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # It finds each distribution's store, and unlike truststore does not load it again for every connection.
    from httpx2 import create_ssl_context

    context = create_ssl_context(trust_env=False)
    # Python 3.13 would refuse many companies' own certificates, which curl and browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
