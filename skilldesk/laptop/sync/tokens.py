"""Who gets the team's token: its own server, and no other."""

from collections.abc import Mapping
from dataclasses import dataclass

from skilldesk.home import Home
from skilldesk.laptop.state.record_file import read_record
from skilldesk.network.clients import Bearer
from skilldesk.network.origins import is_clear_text, origin_of
from skilldesk.protocol.tokens import PERSONAL_PREFIX
from skilldesk.settings.keys import secret, tokens_origin
from skilldesk.settings.values import read_values


@dataclass(frozen=True)
class TeamLogin:
    bearer: Bearer
    # What to do if the server refuses it.
    advice: str = "Check that SKILLDESK_TOKEN is your token, and name the server's address in the command."


def login_for(home: Home, url: str, typed: str = "") -> TeamLogin:
    """Send the token that this server took last time. If it asks for another, send SKILLDESK_TOKEN, if it is its."""
    origin = origin_of(url)
    tokens = {source: known.token for source, known in read_record(home).sources.items() if known.token}
    stored = tokens.get(url, "")
    given = secret("SKILLDESK_TOKEN")
    # A shared token that is still in a shell must not let a laptop back in once its owner has been removed.
    is_a_step_back = stored.startswith(PERSONAL_PREFIX) and not given.startswith(PERSONAL_PREFIX)
    if typed or not given or is_a_step_back:
        return TeamLogin(Bearer(url, typed or stored))
    if tokens_origin() == origin:
        return TeamLogin(Bearer(url, given))
    owners = _owners(given, tokens, home)
    override = f"To send it, set SKILLDESK_TOKEN_URL={origin}."
    if owners and origin not in owners:
        return TeamLogin(Bearer(url, stored), f"SKILLDESK_TOKEN is for {owners[0]}, so it was not sent. {override}")
    # A person's own token takes the place of the shared one, which the server would go on accepting.
    if stored and given.startswith(PERSONAL_PREFIX) and set(owners) == {origin}:
        return TeamLogin(Bearer(url, given, when_asked=stored if stored.startswith(PERSONAL_PREFIX) else ""))
    if is_clear_text(url) and not stored:
        return TeamLogin(Bearer(url, ""), f"SKILLDESK_TOKEN was not sent, since http:// shows it to others. {override}")
    return TeamLogin(Bearer(url, stored, when_asked=given))


def _owners(given: str, tokens: Mapping[str, str], home: Home) -> list[str]:
    """Return the origins that SKILLDESK_TOKEN may be for. With none, this laptop has yet to meet its server."""
    if named := tokens_origin():
        return [named]
    if accepting := [origin_of(source) for source, token in tokens.items() if token == given]:
        return accepting
    # It is new, as after the curator has changed it.
    return [*map(origin_of, tokens), *_servers_in_settings(home)]


def _servers_in_settings(home: Home) -> list[str]:
    """Return the origins of the server that the hook asks, and of this desk's own."""
    values = read_values(home)
    urls = [values.get("router", {}).get("server_url"), values.get("server", {}).get("url")]
    return [origin_of(url) for url in urls if url]
