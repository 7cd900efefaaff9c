import pytest

from skilldesk.server.follower import RegisterFollower
from skilldesk.store.desk import open_desk
from tests.support import skill, skills, write


@pytest.fixture
def follower(cli, home, prebuilt, tmp_path_factory):
    """Of slides, one version is admitted and one waits. `odd` breaks the specification, and mastodon waits."""

    def build():
        files = {
            "skills/slides/page.html": "<script>x()</script>",
            "odd/SKILL.md": "---\nname: Odd\ndescription: a: b\n---\n",
        }
        source = write(tmp_path_factory.mktemp("served"), skills("slides", "mastodon") | files)
        cli("crawl", source)
        cli.admit("slides")
        cli.admit("Odd")
        cli("crawl", write(source, {"skills/slides/SKILL.md": skill("slides", "Unadmitted.")}))

    prebuilt.fill(home, "served", build)
    return RegisterFollower(open_desk())
