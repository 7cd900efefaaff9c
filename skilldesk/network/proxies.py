"""Which proxy a request goes through. The variables mean what they do to curl, but loopback never has a proxy."""

import os
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

from skilldesk.network.origins import host_of, is_loopback

_SCHEMES = ("http", "https", "socks5", "socks5h")
_CURLS_PORT = 1080
# Servers print the last as their address, and it too leads to this machine.
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class BadProxy(ValueError):
    """The message names the variable and never its value, which may hold a password."""


def is_exempt(url: str) -> bool:
    host = host_of(url).rstrip(".")
    if is_loopback(host) or host in _THIS_MACHINE or host.endswith(".localhost"):
        return True
    exemptions = getproxies_environment().get("no", "").lower().replace(",", " ").split()
    if any(_covers(exemption, host) for exemption in exemptions):
        return True
    # On macOS and Windows, this reads the system's own list.
    return bool(proxy_bypass(urlsplit(url).netloc.rpartition("@")[2]))


def _covers(exemption: str, host: str) -> bool:
    try:
        return ip_address(host) in ip_network(exemption.strip("[]"), strict=False)
    except ValueError:
        domain = exemption.strip("*.")
        return exemption == "*" or host == domain or host.endswith(f".{domain}")


def proxy_for(url: str) -> str:
    """Return '' for none."""
    proxies = getproxies()
    name = urlsplit(url).scheme
    if name not in proxies:
        name = "all"
    if name not in proxies or is_exempt(url):
        return ""
    return _completed(proxies[name].strip(), f"{name.upper()}_PROXY")


def _completed(proxy: str, variable: str) -> str:
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        parts = urlsplit(proxy)
        has_port = parts.port is not None
    except ValueError:
        raise BadProxy(f"{variable} is not a proxy's address") from None
    if parts.scheme not in _SCHEMES or not parts.hostname:
        raise BadProxy(f"{variable} must name an http, https, socks5 or socks5h proxy")
    if has_port or parts.scheme == "https":
        return f"{parts.scheme}://{parts.netloc}"
    return f"{parts.scheme}://{parts.netloc}:{_CURLS_PORT}"


def exempt_this_machine() -> None:
    """Keep loopback off the proxy for libraries that make their own clients, as sign-in's and the clouds' do."""
    proxies = getproxies_environment()
    exemptions = proxies.pop("no", "").replace(",", " ").split()
    if proxies and exemptions != ["*"]:
        os.environ["no_proxy"] = ",".join(dict.fromkeys([*exemptions, *_THIS_MACHINE]))
