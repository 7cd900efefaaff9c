"""Without sign-in, only a browser that has opened the printed link gets in."""

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from skilldesk.home import Home
from skilldesk.review_app.auth.secret_link import RequireLink, SecretLink

ADDRESS = "http://testserver"


@pytest.fixture
def start(tmp_path):
    """Starts a desk's app. Gives its link, and a client whose cookies all desks share, as in one browser."""
    jar = TestClient(None).cookies.jar

    def start_desk(name):
        (tmp_path / name).mkdir(exist_ok=True)
        link = SecretLink(Home(tmp_path / name), ADDRESS)
        return link, TestClient(RequireLink(PlainTextResponse("The app"), link), cookies=jar)

    return start_desk


def test_a_stranger_is_told_how_to_get_in(start):
    _, client = start("desk")
    reply = client.get("/queue")
    assert reply.status_code == 403
    assert "Open the link that <code>skilldesk up</code> printed" in reply.text


def test_the_link_leads_on_to_its_page_without_the_secret(start):
    link, client = start("desk")
    reply = client.get(link.url.replace("/?", "/queue?q=mastodon&"))
    assert (reply.text, reply.url) == ("The app", f"{ADDRESS}/queue?q=mastodon")


def test_a_browser_stays_in_after_a_restart(start):
    link, client = start("desk")
    client.get(link.url)
    _, client = start("desk")
    assert client.get("/").status_code == 200


def test_one_desks_link_does_not_open_another(start):
    link, client = start("desk")
    client.get(link.url)
    _, other = start("other")
    assert other.get("/").status_code == 403


def test_a_browser_stays_in_beside_another_desk(start):
    link, client = start("desk")
    client.get(link.url)
    other_link, other = start("other")
    other.get(other_link.url)
    assert [each.get("/").status_code for each in (client, other)] == [200, 200]


def test_the_secret_is_private(start, tmp_path):
    start("desk")
    assert (tmp_path / "desk/cookie-secret").stat().st_mode & 0o777 == 0o600
