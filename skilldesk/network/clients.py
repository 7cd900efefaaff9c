"""HTTP clients: httpx for our own requests, and httpx2 for the SDKs, which take no other."""

import ssl
import threading
from collections.abc import Generator, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, cast

import httpx
from socksio import ProtocolError

from skilldesk.network.certificates import trusting_context
from skilldesk.network.origins import origin_of
from skilldesk.network.proxies import BadProxy, proxy_for

if TYPE_CHECKING:
    import httpx2

_TRUST_IT = "add its authority to the system's certificates, or name that in SSL_CERT_FILE"


class Bearer(httpx.Auth):
    """A token, and the one origin that it is for. `when_asked` is sent only if that origin refuses the first."""

    def __init__(self, url: str, token: str, when_asked: str = "") -> None:
        self.origin = origin_of(url)
        self.token = token
        self._when_asked = when_asked

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        # httpx itself takes the header off a request that is redirected elsewhere.
        is_its_origin = origin_of(str(request.url)) == self.origin
        if is_its_origin and self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        response = yield request
        if is_its_origin and self._when_asked not in ("", self.token) and self._is_asked(response):
            self.token = self._when_asked
            request.headers["Authorization"] = f"Bearer {self.token}"
            yield request

    def _is_asked(self, response: httpx.Response) -> bool:
        wants_bearer = response.headers.get("www-authenticate", "").lower().startswith("bearer")
        return response.status_code == 401 and wants_bearer and origin_of(str(response.url)) == self.origin


class _Transport(httpx.BaseTransport):
    """Chooses the proxy for each request, since a redirect may lead to a host that is exempt."""

    def __init__(self, library: ModuleType, *, keeps_to_one_origin: bool = False) -> None:
        self._library = library
        self._keeps_to_one_origin = keeps_to_one_origin
        self._first_origin = ""
        self._transports: dict[tuple[str, str], httpx.BaseTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = str(request.url)
        self._first_origin = self._first_origin or origin_of(url)
        if self._keeps_to_one_origin and origin_of(url) != self._first_origin:
            raise self._library.ConnectError(f"it pointed to {origin_of(url)}, which its key is not for")
        proxy = ""
        try:
            proxy = proxy_for(url)
            return self._transport(request.url.scheme, proxy).handle_request(request)
        except (self._library.ConnectError, self._library.ConnectTimeout) as error:
            if not proxy:
                raise
            raise self._library.ConnectError(f"through the proxy at {proxy.rpartition('@')[2]}: {error}") from error
        except BadProxy as error:
            raise self._library.ConnectError(str(error)) from None
        except (ProtocolError, self._library.ProxyError) as error:
            raise self._library.ConnectError(f"the proxy refused: {error}") from None
        except ssl.SSLError as error:
            raise self._library.ConnectError(f"a file of trusted certificates cannot be read: {error}") from None

    def _transport(self, scheme: str, proxy: str) -> httpx.BaseTransport:
        with self._lock:
            if (scheme, proxy) not in self._transports:
                self._transports[scheme, proxy] = self._new_transport(scheme, proxy)
            return self._transports[scheme, proxy]

    def _new_transport(self, scheme: str, proxy: str) -> httpx.BaseTransport:
        # Loading certificates takes longer than a request on loopback. The empty context trusts nobody.
        context = trusting_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        route = None
        if proxy.startswith("https:"):
            route = self._library.Proxy(proxy, ssl_context=trusting_context())
        elif proxy:
            route = self._library.Proxy(proxy)
        transport: httpx.BaseTransport = self._library.HTTPTransport(verify=context, proxy=route)
        return transport

    def close(self) -> None:
        for transport in list(self._transports.values()):
            transport.close()


def client(seconds: float, auth: Bearer | None = None) -> httpx.Client:
    return httpx.Client(transport=_Transport(httpx), auth=auth, timeout=seconds, trust_env=False)


def sdk_client(*, keeps_to_one_origin: bool = True) -> "httpx2.Client":
    """An SDK puts its key on every request, even one to an address that a reply has named. So those are refused."""
    import httpx2

    transport = cast(httpx2.BaseTransport, _Transport(httpx2, keeps_to_one_origin=keeps_to_one_origin))
    return httpx2.Client(transport=transport, trust_env=False, follow_redirects=True, timeout=None)


def cause_of(error: BaseException) -> str:
    """Say why a request failed, in words that hold no address's path and no password."""
    for link in _chain(error):
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted: {link.verify_message}; {_TRUST_IT}"
    for link in _chain(error):
        if type(link).__name__ == "ConnectError":
            return str(link)
    return type(error).__name__


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
