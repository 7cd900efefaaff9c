"""Where a model is called, and which variable holds the key for that address."""

import os
from typing import NamedTuple

from skilldesk.network.origins import origin_of
from skilldesk.settings.keys import secret
from skilldesk.settings.load import ANTHROPIC_URL, JudgeSettings

# For a server that is not the one which a vendor's key is for.
OWN_KEY = "SKILLDESK_MODEL_KEY"
_OPENAI_URL = "https://api.openai.com"


class Access(NamedTuple):
    # None leaves it to a cloud's SDK.
    url: str | None
    key_variable: str


def access_for(settings: JudgeSettings) -> Access:
    named_url = None if settings.api_url == ANTHROPIC_URL else settings.api_url
    match settings.backend:
        case "bedrock":
            return Access(named_url, "AWS_BEARER_TOKEN_BEDROCK")
        case "vertex":
            return Access(named_url, "CLOUDSDK_AUTH_ACCESS_TOKEN")
        case "openai":
            is_openai = origin_of(settings.api_url) == origin_of(os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL)
            return Access(settings.api_url, "OPENAI_API_KEY" if is_openai else OWN_KEY)
    if named_url and secret(OWN_KEY):
        return Access(named_url, OWN_KEY)
    # A company's gateway gives out its address and its key as a pair.
    return Access(named_url or os.environ.get("ANTHROPIC_BASE_URL") or ANTHROPIC_URL, "ANTHROPIC_API_KEY")


def foreign_headers(url: str | None) -> list[str]:
    """Returns the names of another gateway's headers, which Anthropic's SDK would send to this address too."""
    gateway = os.environ.get("ANTHROPIC_BASE_URL")
    if not gateway or origin_of(gateway) == origin_of(url or ""):
        return []
    return [line.partition(":")[0].strip() for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()]
