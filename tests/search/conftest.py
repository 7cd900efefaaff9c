import pytest

from tests.support import skill, write

SKILLS = {
    "ef-queries": "Optimise Entity Framework Core queries by fixing N+1 problems and choosing tracking modes.",
    "code-review": "Review a pull request for bugs and unclear code before it is merged.",
    "apex-triggers": "Write Apex triggers for Salesforce objects.",
    "gke-upgrades": "Upgrade GKE clusters without downtime.",
    "launch-emails": "Write a sequence of emails that announces a new product to customers.",
    "token-budget": "Keep an agent's context window within a budget of tokens.",
    "variance-analysis": "Explain why actual spending differs from the budget, for the finance team's monthly report.",
}


@pytest.fixture
def searchable(cli, home, prebuilt, tmp_path_factory):
    """A queue of seven, none of which has a vector yet."""
    files = {f"{name}/SKILL.md": skill(name, description=text) for name, text in SKILLS.items()}
    prebuilt.fill(home, "searchable", lambda: cli("crawl", write(tmp_path_factory.mktemp("searchable"), files)))
