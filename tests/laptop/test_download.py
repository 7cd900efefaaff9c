import pytest

from skilldesk.laptop.sync.download import is_web, source_address


@pytest.mark.parametrize(
    ("source", "is_a_site"),
    [
        ("https://skills.example.com/", True),
        ("https://team.github.io/skills/index.html", True),
        ("https://raw.githubusercontent.com/team/skills/main/register.json", True),
        ("https://github.com/team/skills", False),
        ("https://git.example.com/team/skills.git#main:site", False),
        ("https://team@dev.azure.com/team/project/_git/skills", False),
        ("git+https://git.example.com/team/skills", False),
        ("git@github.com:team/skills.git", False),
        ("ssh://git@example.com/skills", False),
    ],
)
def test_a_git_url_is_told_from_a_site(source, is_a_site):
    address = source_address(source)
    assert is_web(address) == is_a_site and source.startswith(address)
