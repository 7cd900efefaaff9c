"""Whether a skill may be chosen for a request, or runs only when it is named."""

from contextlib import suppress

from skilldesk.errors import Unreadable
from skilldesk.skills.frontmatter import Document, load

CODEX_POLICY = "agents/openai.yaml"


def is_user_only(document: Document, codex_policy: bytes) -> bool:
    """Claude Code reads this from the front matter, and Codex from the skill's `CODEX_POLICY` file."""
    with suppress(Unreadable):
        fields = load(codex_policy.decode("utf-8-sig", "replace")) or {}
        policy = fields.get("policy")
        if isinstance(policy, dict) and str(policy.get("allow_implicit_invocation")).lower() in ("false", "no", "off"):
            return True
    return document.user_only
