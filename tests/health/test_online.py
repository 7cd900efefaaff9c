"""The calls of `doctor --live`, to the real services that your environment names: pytest -m online -n0

They may cost a cent. Only variables are read, so give settings as SKILLDESK_ variables.
"""

import os

import pytest

from skilldesk.health.live import live_calls
from skilldesk.store.desk import open_desk
from tests.programs import AMBIENT, OFFLINE

# Read on collection, before any fixture clears it. A test never gets the team's own home or database.
YOURS = {name: value for name, value in os.environ.items() if name.startswith(AMBIENT)}
KEPT_APART = ("SKILLDESK_HOME", "SKILLDESK_DATABASE_URL")


@pytest.mark.online
@pytest.mark.parametrize("service", ["GitHub", "judge", "decider", "webhook", "sign-in"])
def test_a_real_service_answers(service, monkeypatch):
    for name in OFFLINE:
        monkeypatch.delenv(name)
    for name, value in YOURS.items():
        if name not in KEPT_APART:
            monkeypatch.setenv(name, value)
    calls = [call for call in live_calls(open_desk()) if call.name == service]
    if not calls:
        pytest.skip(f"no {service} is configured")
    check = calls[0].check()
    assert check.status == "ok", check.detail
