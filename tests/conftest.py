import gc
import json
import os
import re
import shutil
import signal
import sys
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from skilldesk.cli.main import run
from skilldesk.errors import SkilldeskError
from skilldesk.laptop.agents import claude_policy
from skilldesk.settings.routing import RouterSettings
from skilldesk.store import schema
from skilldesk.store.database import Database, engine_for
from skilldesk.store.desk import open_desk
from skilldesk.text.embedder import fetch_model, model_folder
from tests import shortcuts
from tests.curator import curator, stocked  # noqa: F401
from tests.fakes.github import TOKEN, FakeGitHub
from tests.fakes.loopback import Loopback, Reply
from tests.fakes.models import FakeChatServer, FakeClaude, FakeJev
from tests.fakes.office import office
from tests.programs import AMBIENT, OFFLINE, postgres_cluster, postgres_programs, stop_routers
from tests.shared_app import shared_app_running
from tests.support import ROOT, skills, write
from tests.terminal import opened_terminal

SHARED = ROOT.parent / "shared" / "data"
# Where .ci/tools installs other projects' programs.
TOOLS = ROOT / ".tools"
OUTSIDE = re.compile(r"^https?://(?!127\.0\.0\.1:)")
# Each starts a browser, PostgreSQL, tmux or many git processes, or unpacks the corpus.
SLOW_FIXTURES = {"browser", "new_database", "terminal", "github", "corpus"}


def pytest_configure():
    # Programs that tests start would otherwise compile the package again each time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    gc.set_threshold(50_000)
    # A shell's `&` makes a program and all its children ignore Ctrl-C, which some tests send.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if "online" not in config.getoption("markexpr"):
        items[:] = [item for item in items if not item.get_closest_marker("online")]
    for item in items:
        database = item.callspec.params.get("either_database") if hasattr(item, "callspec") else None
        is_scenario = item.path.relative_to(ROOT).parts[1] in ("e2e", "stress")
        if is_scenario or database == "postgres" or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # So that the collector stops walking through everything that was imported.
    gc.freeze()


def needs(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return present


def tool(path):
    needs((TOOLS / path).exists(), f".tools/{path}; .ci/tools installs it")
    return TOOLS / path


@pytest.fixture(scope="session", autouse=True)
def _offline():
    """The model is the one download. After it, no ambient key is seen and every base URL is on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(AMBIENT) or name == "HF_TOKEN"]:
            patch.delenv(name)
        with suppress(SkilldeskError):
            fetch_model(RouterSettings())
        # No test may install a timer on this machine.
        patch.setenv("PATH", str(ROOT / "tests/fakes/schedulers"), prepend=os.pathsep)
        for name, value in (OFFLINE | {"HF_HUB_CACHE": HF_HUB_CACHE}).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session", autouse=True)
def _shortcuts(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.build_commands_once(patch)
        shortcuts.embed_each_text_once(patch)
        shortcuts.migrate_once(patch, tmp_path_factory.mktemp("database"))
        yield


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch):
    folder = tmp_path / "home"
    if "shared_app" in request.fixturenames:
        app = request.getfixturevalue("shared_app")
        app.reset()
        folder = app.home
    (tmp_path / "user").mkdir()
    # Windows takes the user's home from the second.
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setattr(claude_policy, "_SYSTEM_FOLDER", tmp_path / "etc")
    monkeypatch.setenv("SKILLDESK_HOME", str(folder))
    monkeypatch.chdir(tmp_path)
    # Streamlit's AppTest leaves its script here, and a forked process would run it.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    databases = []
    open_database = Database.__init__

    def open_and_remember(db, *arguments):
        open_database(db, *arguments)
        shortcuts.compile_statements_once(db)
        databases.append(db)

    monkeypatch.setattr(Database, "__init__", open_and_remember)
    yield folder
    stop_routers(tmp_path)
    # Commands that a test runs in its own process would otherwise leave their connections open.
    for db in databases:
        db.engine.dispose()


@pytest.fixture
def setting(monkeypatch):
    def set_variables(**values):
        for name, value in values.items():
            text = value if isinstance(value, str) else str(value) if isinstance(value, Path) else json.dumps(value)
            monkeypatch.setenv(name if name.isupper() else f"SKILLDESK_{name.upper()}", text)

    return set_variables


@dataclass
class Ran:
    code: int
    out: str
    err: str


class Cli:
    """The command line, in this process. A traceback fails the test."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def __call__(self, *arguments, code=0):
        self._capsys.readouterr()
        self._monkeypatch.setattr(sys, "argv", ["skilldesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            run()
        ran = Ran(exited.value.code or 0, *self._capsys.readouterr())
        assert code is None or ran.code == code, ran
        return ran

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).out)

    def fails(self, *arguments):
        """The last line on stderr."""
        return self(*arguments, code=1).err.splitlines()[-1]

    def candidates(self, state=None):
        return [row for row in self.json("queue", "--all") if state in (None, row["state"])]

    def waiting(self, name):
        (row,) = (row for row in self.candidates("waiting") if row["name"] == name)
        return row

    def admit(self, name, *options):
        return self.json("admit", self.waiting(name)["id"], "--yes", *options)[0]

    def names(self):
        return [entry["name"] for entry in self.json("list")]


@pytest.fixture
def cli(capsys, monkeypatch):
    return Cli(capsys, monkeypatch)


@pytest.fixture
def desk():
    return open_desk()


@pytest.fixture(scope="session")
def source_path(tmp_path_factory):
    """The same for every test, since the prebuilt homes and the shared app have stored it."""
    return tmp_path_factory.mktemp("skills") / "source"


@pytest.fixture
def source(source_path):
    shutil.rmtree(source_path, ignore_errors=True)
    return write(source_path, skills())


@pytest.fixture(scope="session")
def prebuilt(tmp_path_factory):
    return shortcuts.PrebuiltHomes(tmp_path_factory.mktemp("prebuilt"))


@pytest.fixture
def queued(cli, source, home, prebuilt):
    prebuilt.fill(home, "queued", lambda: cli("crawl", source))
    return source


@pytest.fixture
def admitted(cli, source, home, prebuilt):
    def build():
        cli("crawl", source)
        cli("admit", *(row["id"] for row in cli.candidates()), "--yes", "--reason", "Useful")

    prebuilt.fill(home, "admitted", build)
    return source


@pytest.fixture
def teammate(cli, admitted, home, setting, tmp_path):
    """Commands now run in a home of its own. `curator` runs one in the team's, and exports again to `source`."""

    def as_curator(*arguments):
        setting(home=home)
        cli(*arguments)
        cli("export", tmp_path / "export")
        setting(home=tmp_path / "laptop")

    as_curator("collection", "add", "office", "slides", "pdf-forms", "--yes")
    return SimpleNamespace(home=tmp_path / "laptop", source=tmp_path / "export", curator=as_curator)


@pytest.fixture
def terminal():
    needs(shutil.which("tmux"), "tmux")
    with opened_terminal() as opened:
        yield opened


@pytest.fixture(scope="session")
def new_database():
    needs(postgres_programs(), "PostgreSQL's server programs")
    with postgres_cluster() as new:
        yield new


@pytest.fixture(scope="session")
def migrated_template(new_database):
    url = new_database()
    schema.migrate(engine_for(url, lock_seconds=60))
    return url.rpartition("/")[2]


@pytest.fixture
def postgres(new_database, migrated_template, setting):
    setting(database_url=new_database(migrated_template))


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request):
    if request.param == "postgres":
        request.getfixturevalue("postgres")


@pytest.fixture
def model():
    return needs(model_folder(RouterSettings()), "the embedding model")


@pytest.fixture
def github(tmp_path, setting):
    with FakeGitHub(tmp_path / "github") as fake:
        setting(**fake.environment, github_topics=["agent-skills"], github_keywords=[], github_code_search_requests=0)
        yield fake


@pytest.fixture
def no_network_settings(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    # The product adds to it.
    monkeypatch.setenv("no_proxy", "")


@pytest.fixture
def network(tmp_path):
    with Loopback(lambda request: Reply(body=b"hello")) as site, office(tmp_path, site.url) as proxy:
        yield proxy


@pytest.fixture
def token(setting):
    setting(GITHUB_TOKEN=TOKEN)


@pytest.fixture
def claude(setting):
    with FakeClaude() as fake:
        setting(**fake.environment)
        yield fake


@pytest.fixture
def chat_server(setting):
    with FakeChatServer() as fake:
        setting(**fake.settings)
        yield fake


@pytest.fixture
def jev(setting):
    with FakeJev() as fake:
        setting(**fake.environment)
        yield fake


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with tarfile.open(shared / "corpus.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "corpus" / "repos"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def context(browser):
    """A browser window. Whatever a page asks of another host is stopped, and fails the test."""
    outside = []
    window = browser.new_context(viewport={"width": 1440, "height": 900})
    window.set_default_timeout(90_000)
    window.route(OUTSIDE, lambda route: (outside.append(route.request.url), route.abort()))
    yield window
    window.close()
    assert outside == []


@pytest.fixture(scope="session")
def shared_app(_offline, source_path, tmp_path_factory):
    with shared_app_running(tmp_path_factory.mktemp("app"), source_path) as app:
        yield app


@pytest.fixture
def open_app(shared_app, context, cli, source):
    """Each call opens a tab, once `source` is crawled and judged. To give the app settings, use `app_running`."""
    from tests.desk_page import DeskPage

    def open_tab(path=""):
        if not context.pages:
            cli("crawl", source)
            cli("judge")
            context.request.get(shared_app.link)
        order = [row["name"] for row in cli.json("queue")]
        tab = DeskPage(context, shared_app.url + path)
        tab.url, tab.order = shared_app.url, order
        return tab

    yield open_tab
    assert "Traceback" not in shared_app.output()
