import pytest

from skilldesk.queue.subjects import subjects_of
from skilldesk.queue.target_versions import acts_on
from skilldesk.skills.files import File


@pytest.mark.parametrize(
    ("description", "body", "expected"),
    [
        ("Builds images.", "FROM python:3.10-slim\nFROM python:3.8", "Python@3.8,3.10"),
        ("Builds images.", "node-version: '16'\nimage: postgres:12", "Node.js@16|PostgreSQL@12"),
        ("Builds images.", '<TargetFramework>net6.0</TargetFramework> "next": "^13.4"', ".NET@6.0|Next.js@13.4"),
        ("Upgrade Django 3.2 to 5.2.", "", "Django@3.2,5.2"),
        ("Builds images.", "Python 2.7 is dead. redis:6379 python:3 <TargetFramework>net48", ""),
    ],
)
def test_the_versions_that_a_skill_acts_on(description, body, expected):
    assert acts_on([File("SKILL.md", body.encode())], subjects_of("kit", description, "kit/SKILL.md")) == expected
