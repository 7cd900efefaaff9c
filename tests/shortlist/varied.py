"""A queue of skills for several stacks and kinds of work."""

import random

import pytest

from tests.support import skill, write

SKILLS = {
    "ef-queries": "Optimise Entity Framework Core queries by fixing N+1 problems and choosing tracking modes.",
    "dotnet6-hosting": "Host .NET 6 services behind a reverse proxy.",
    "code-review": "Review a pull request for bugs and unclear code before it is merged.",
    "salesforce-flows": "Design Salesforce flows that stay within governor limits.",
    "apex-triggers": "Write Apex triggers for Salesforce objects.",
    "soql-tuning": "Make slow SOQL selective in a large Salesforce org.",
    "gke-upgrades": "Upgrade GKE clusters without downtime.",
    "simpy": "Process-based discrete-event simulation framework in Python, where entities wait in queues.",
    "launch-emails": "Write a sequence of emails that announces a new product to customers.",
    "token-budget": "Keep an agent's context window within a budget of tokens.",
    "variance-analysis": "Explain why actual spending differs from the budget, for the finance team's monthly report.",
}


def prose(seed):
    """Returns a body that shares no text with that of another seed."""
    chance = random.Random(seed)
    return " ".join(f"word{chance.randrange(5000)}" for _ in range(60))


@pytest.fixture
def varied(cli, home, prebuilt, tmp_path_factory):
    def build():
        files = {f"{name}/SKILL.md": skill(name, prose(name), text) for name, text in SKILLS.items()}
        cli("crawl", write(tmp_path_factory.mktemp("varied"), files))
        cli("judge")

    prebuilt.fill(home, "varied", build)
