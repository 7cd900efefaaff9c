"""Sources as people paste them."""

import pytest

from skilldesk.crawler.addresses import address_of
from skilldesk.errors import SkilldeskError
from skilldesk.settings.load import GitHubSettings, load_settings

COMMIT = "0123456789abcdef0123456789abcdef01234567"


def on_github_com():
    return load_settings().model_copy(update={"github": GitHubSettings()})


@pytest.mark.parametrize(
    ("text", "location", "ref", "folder"),
    [
        ("o/r", "o/r", "", ""),
        (" o/r.git/ ", "o/r", "", ""),
        ("o/r@v1.2", "o/r", "v1.2", ""),
        ("o/r/skills/pdf#feature/new", "o/r", "feature/new", "skills/pdf"),
        ("www.github.com/o/r?tab=readme-ov-file#readme", "o/r", "", ""),
        ("https://github.com/o/r.git#dev", "o/r", "dev", ""),
        ("https://github.com/o/r/blob/main/my%20skill/SKILL.md?plain=1#L3", "o/r", "main/my skill/SKILL.md", ""),
        ("https://github.com/o/r/releases/tag/v2", "o/r", "v2", ""),
        ("https://raw.githubusercontent.com/o/r/refs/heads/main/a/SKILL.md", "o/r", "refs/heads/main/a/SKILL.md", ""),
        ("git@github.com:o/r.git#dev", "git@github.com:o/r.git", "dev", ""),
        ("ssh://git@host:7999/p/r.git", "ssh://git@host:7999/p/r.git", "", ""),
        ("gitlab.com/g/sub/r/-/tree/main/skills?ref_type=heads", "https://gitlab.com/g/sub/r.git", "main/skills", ""),
        ("https://bitbucket.org/w/r/src/main/skills/", "https://bitbucket.org/w/r.git", "main/skills", ""),
        (f"https://bitbucket.org/w/r/src/{COMMIT}/a?at=f%2Fx", "https://bitbucket.org/w/r.git", "f/x", "a"),
        ("https://ann@bitbucket.org/w/r.git", "https://ann@bitbucket.org/w/r.git", "", ""),
        ("https://h/projects/P/repos/r/browse/a?at=refs%2Fheads%2Fx", "https://h/scm/P/r.git", "refs/heads/x", "a"),
        ("https://acme@h/acme/project/_git/kit", "https://acme@h/acme/project/_git/kit", "", ""),
        ("https://dev.azure.com/a/p/_git/k?path=/s/a&version=GBf/x", "https://dev.azure.com/a/p/_git/k", "f/x", "s/a"),
        ("https://codeberg.org/o/r/src/branch/main/a", "https://codeberg.org/o/r.git", "main/a", ""),
    ],
)
def test_an_address_is_split_into_its_parts(text, location, ref, folder):
    assert address_of(text, on_github_com())[1:4] == (location, ref, folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("https://github.com/o/r/pull/12", "is not a repository"),
        ("https://github.com/o", "is not a repository"),
        ("https://gitlab.com/g/r/-/merge_requests/3", "is not a repository"),
        ("https://dev.azure.com/a/p/_git/k/pullrequest/3", "is not a repository"),
        ("https://ann:secret@host/r.git", "password or token"),
        (f"https://ghp_{'a1' * 18}@github.com/o/r", "password or token"),
        ("ftp://host/r.git", "must start with"),
        ("./missing/folder", "no folder"),
        (" ", "Name a source"),
        (__file__, "is a file"),
    ],
)
def test_what_is_not_understood_is_refused_with_the_cause(text, cause):
    with pytest.raises(SkilldeskError, match=cause):
        address_of(text, on_github_com())
