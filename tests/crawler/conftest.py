from functools import cache

import pytest

from tests.support import GitRepository, skills


@pytest.fixture(scope="session")
def holding(tmp_path_factory):
    """Gives a repository of the named skills, which is made once and which no test may change."""
    return cache(lambda *names: GitRepository(tmp_path_factory.mktemp("git")).commit(skills(*names)))


@pytest.fixture(params=["with a token", "without"])
def either_way(request):
    if request.param == "with a token":
        request.getfixturevalue("token")
