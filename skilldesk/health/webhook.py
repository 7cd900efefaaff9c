"""Posting to a Slack-format webhook."""

from skilldesk.text.display import Json, one_line


def post(url: str, lines: list[str]) -> str:
    """Returns '' or what went wrong, which never names the address: it is a secret."""
    import httpx

    from skilldesk.network.clients import cause_of, client

    try:
        with client(10) as http:
            code = http.post(url, json=_message(lines)).status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"The webhook could not be reached ({cause_of(error)}). Check daily.webhook_url."
    return "" if code < 300 else f"The webhook answered HTTP {code}. Check daily.webhook_url."


def _message(lines: list[str]) -> Json:
    """Others' text goes only into plain-text blocks, with Slack's three control characters escaped."""
    texts = [_escaped(line) for line in lines]
    blocks: Json = [{"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}} for text in texts]
    return {"text": f"skilldesk: {texts[0]}", "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _escaped(line: str) -> str:
    # Even if every character is escaped, this stays within a block's 3,000.
    return one_line(line, 590).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
