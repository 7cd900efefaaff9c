"""Certificates, proxies, and who gets which credential."""

import ssl

import httpx
import pytest

from skilldesk.network import certificates
from skilldesk.network.clients import Bearer, cause_of, client, sdk_client
from skilldesk.network.proxies import proxy_for
from tests.fakes.loopback import Loopback, Reply
from tests.fakes.office import HOST, LOGIN

pytestmark = pytest.mark.usefixtures("no_network_settings")


def failure(url):
    with pytest.raises(httpx.ConnectError) as raised:
        client(10).get(url)
    return cause_of(raised.value)


@pytest.mark.parametrize(
    ("variables", "url", "proxy"),
    [
        ({"https_proxy": "proxy.test"}, "https://a.test", "http://proxy.test:1080"),
        ({"https_proxy": "a:1", "HTTPS_PROXY": "b:2", "ALL_PROXY": "c:3"}, "https://a.test", "http://a:1"),
        ({"http_proxy": "a:1", "ALL_PROXY": "SOCKS5H://c:3/"}, "https://a.test", "socks5h://c:3"),
        ({"ALL_PROXY": "socks4://c:3", "no_proxy": "a.test"}, "https://b.a.test", ""),
        ({"ALL_PROXY": "c:3", "no_proxy": "a.test"}, "https://nota.test", "http://c:3"),
        ({"ALL_PROXY": "c:3", "no_proxy": "x.test .A.test"}, "https://a.test.", ""),
        ({"ALL_PROXY": "c:3", "no_proxy": "a.test:8443"}, "https://a.test:8443", ""),
        ({"ALL_PROXY": "c:3", "no_proxy": "<local>,10.0.0.0/8"}, "http://10.1.2.3", ""),
        ({"ALL_PROXY": "c:3", "no_proxy": "fd00::/8"}, "http://[fd00::1]", ""),
        ({"ALL_PROXY": "c:3", "no_proxy": "*"}, "http://a.test", ""),
        *(({"HTTP_PROXY": "c:3"}, f"http://{host}:1", "") for host in ("localhost", "127.0.0.2", "[::1]", "0.0.0.0")),
    ],
)
def test_proxy_settings_mean_what_they_do_to_curl(monkeypatch, variables, url, proxy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert proxy_for(url) == proxy


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
@pytest.mark.parametrize("make", [lambda: client(10), sdk_client])
def test_a_host_behind_a_proxy_and_a_private_certificate_is_reached(network, setting, scheme, make):
    proxy = network.url if scheme == "http" else f"{scheme}://{network.address}"
    setting(ALL_PROXY=proxy, SSL_CERT_FILE=network.authority)
    assert make().get(f"https://{HOST}").text == "hello"


def test_a_certificate_in_the_systems_store_is_trusted(network, setting, monkeypatch, tmp_path):
    paths = ssl.get_default_verify_paths()._replace(openssl_cafile=str(network.authority))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(certificates, "_context", certificates._context.__wrapped__)
    setting(HTTPS_PROXY=network.url)
    assert client(10).get(f"https://{HOST}").text == "hello"


def test_an_untrusted_certificate_is_named(network, setting):
    setting(HTTPS_PROXY=network.url)
    assert "its certificate is not trusted" in failure(f"https://{HOST}")


@pytest.mark.parametrize(
    ("proxy", "cause"),
    [
        ("socks4://{login}@{address}", "HTTPS_PROXY must name"),
        ("http://{login}@[", "HTTPS_PROXY is not"),
        ("http://{login}x@{address}", "the proxy refused: 407"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(network, setting, proxy, cause):
    setting(HTTPS_PROXY=proxy.format(login=LOGIN.replace("ana", "bo"), address=network.address))
    said = failure(f"https://{HOST}")
    assert cause in said and "pr0xy" not in said


def test_a_token_does_not_follow_a_redirect():
    challenge = Reply(401, headers={"WWW-Authenticate": "Bearer"})
    with (
        Loopback(lambda request: challenge) as other,
        Loopback(lambda request: Reply(307, headers={"Location": other.url})) as own,
    ):
        client(10, Bearer(own.url, "first", "second")).get(own.url, follow_redirects=True)
        client(10, Bearer(own.url, "first", "second")).get(other.url)
    assert [request.headers["authorization"] for request in own.requests] == ["Bearer first"]
    assert [request.headers.get("authorization") for request in other.requests] == [None, None]
