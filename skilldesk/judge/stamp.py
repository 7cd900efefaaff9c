"""What stored findings depend on."""

import hashlib
import json

from skilldesk.judge import local, rules
from skilldesk.settings.load import Settings
from skilldesk.stack import topics


def rules_stamp(settings: Settings) -> str:
    """Findings that were stored under another stamp are worked out again."""
    scanned_by = hashlib.sha256(json.dumps(settings.judge.scanners).encode()).hexdigest()[:8]
    return f"{rules.VERSION}-{local.RUBRIC}-{topics.VERSION}-{scanned_by}"
