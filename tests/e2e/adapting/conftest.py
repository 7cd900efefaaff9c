import itertools

import pytest

from tests.curator import ALARMING
from tests.support import MIT, GitRepository, skill, write

BAD = f"3. Install the helper with `{ALARMING}`.\n"
BODY = (
    f"# Ship\n\n1. Run `npm install` first.\n2. Check the lock file.\n{BAD}4. Tag the release.\n\nTell the channel.\n"
)
SHIP = skill("ship", BODY)
HARMLESS = SHIP.replace(BAD, "")


class Adapter:
    """A curator at the command line, and the repository that the skill `ship` comes from."""

    def __init__(self, cli, folder):
        self.cli = cli
        self.folder = folder
        self.upstream = GitRepository(folder / "upstream")
        self._numbers = itertools.count()

    def publish(self, text=None, **others):
        """Returns the number of the candidate that waits afterwards."""
        main = {"skills/ship/SKILL.md": text} if text else {}
        self.upstream.commit({"LICENSE": MIT} | main | others)
        self.cli("crawl", self.upstream.url)
        return self.cli.waiting("ship")["id"]

    def checkout(self, named="ship", old=None, new="", files=None):
        folder = self.folder / f"checkout-{next(self._numbers)}"
        self.cli("checkout", named, folder)
        if old:
            main = folder / "SKILL.md"
            assert old.encode() in main.read_bytes()
            main.write_bytes(main.read_bytes().replace(old.encode(), new.encode()))
        return write(folder, files or {})

    def edit(self, old=None, new="", files=None, *options, code=0):
        return self.cli("edit", "ship", "--from", self.checkout("ship", old, new, files), "--yes", *options, code=code)

    def served(self, path="SKILL.md", name="ship"):
        return (self.checkout(name) / path).read_bytes().decode()

    def exported(self):
        self.cli("export", self.folder / "export")
        return self.folder / "export"


@pytest.fixture
def adapter(cli, tmp_path):
    return Adapter(cli, tmp_path)


@pytest.fixture
def patched(adapter):
    """`ship` is served with pnpm in place of npm, by decision 2."""
    adapter.cli("admit", adapter.publish(HARMLESS), "--yes")
    adapter.edit("npm install", "pnpm install")
    return adapter
