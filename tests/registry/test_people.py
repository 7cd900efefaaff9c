import pytest

from skilldesk.registry.people import Person
from skilldesk.settings.load import SignInSettings


@pytest.mark.parametrize(
    ("name", "verified", "role"),
    [
        ("ana@example.com", True, "reviewer"),
        ("ana@example.com", False, ""),
        ("bo@example.com", True, "viewer"),
        ("cy@team.example", True, "reviewer"),
        ("x@not-team.example", True, ""),
        ("team.example", True, ""),
        ("\N{KELVIN SIGN}im@example.com", True, ""),
    ],
)
def test_a_role_needs_a_verified_address_that_is_listed(name, verified, role):
    settings = SignInSettings(
        reviewers=["Ana@example.com", "kim@example.com", "team.example"], viewers=["@example.com"]
    )
    assert Person(name, True, verified).role(settings) == role
