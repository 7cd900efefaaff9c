"""What a main file lets an agent do without asking: hooks, servers, tools and commands that run on loading."""

import json
import re
from collections.abc import Iterator

from skilldesk.judge.rules.main_file import MainFile
from skilldesk.judge.rules.rulebook import found
from skilldesk.skills.entry import Kind
from skilldesk.skills.findings import Finding
from skilldesk.text.lines import LineCounter

_RULES_BY_FIELD = {
    "hooks": "hooks",
    "mcpServers": "mcp-server",
    "mcp-servers": "mcp-server",
    "allowed-tools": "tool-grant",
    "permissionMode": "tool-grant",
}
_LOAD_TIME = re.compile(r"!(?:(?<!\S!)`[^`\n]{1,500}`|(?<=```!)\s[^`]{1,300})")
_BROAD_GRANT = re.compile(
    r"\*(?<![^\s,\"\[]\*)|\b(?:Bash|Write|Edit|WebFetch|PowerShell)\b(?!\((?!\*|:\*|(?:ba)?sh\b|curl|python|sudo|rm))"
)


def granted_by(main: MainFile, kind: Kind) -> Iterator[Finding]:
    for key, rule in _RULES_BY_FIELD.items():
        value = main.document.fields.get(key)
        if not value or (key == "permissionMode" and kind != Kind.AGENT):
            continue
        has_narrow_tools = key == "allowed-tools" and not _BROAD_GRANT.search(json.dumps(value))
        still_asks = key == "permissionMode" and main.document.text(key) in ("default", "plan")
        shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        yield main.finding_at(key, rule, f"{key}: {shown}", is_mild=has_narrow_tools or still_asks)
    lines = LineCounter(main.text)
    for match in _LOAD_TIME.finditer(main.text):
        yield found("load-time-command", main.path, lines.at(match.start()), match[0])
