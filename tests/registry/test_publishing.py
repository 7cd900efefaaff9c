"""The published index: taking over its predecessor's work, and reading it where nothing can be written."""

import json
import os
import shutil
import subprocess

import pytest

from skilldesk.registry import publish
from skilldesk.router.index.entry_texts import EntryTexts
from tests.conftest import needs
from tests.programs import SKILLDESK, hook
from tests.support import REQUESTS, files_in


def test_a_rebuild_reads_only_what_changed_and_gives_the_same_index(cli, model, admitted, desk, home, monkeypatch):
    def index():
        (build,) = (home / "index/builds").iterdir()
        return {path: data for path, data in files_in(build).items() if not path.startswith(("keywords", "contents"))}

    read, texts_of = [], EntryTexts.of
    with monkeypatch.context() as patch:
        patch.setattr(EntryTexts, "of", lambda entry, *rest: read.append(entry.name) or texts_of(entry, *rest))
        cli("revoke", "mastodon", "--yes")
        cli("edit", "slides", "--example", "a deck for the board", "--yes")
        cli("collection", "add", "office", "pdf-forms", "--yes")
    taken_over, answer = index(), cli.json("route", REQUESTS["pdf-forms"], "--collection", "office")
    publish.publish(desk, again=True)
    assert (read, index()) == (["slides"], taken_over)
    assert cli.json("route", REQUESTS["pdf-forms"], "--collection", "office") == answer
    assert [row["name"] for row in answer["candidates"]] == ["pdf-forms"]


@pytest.mark.slow
def test_a_read_only_home_routes_and_logs_nothing(admitted, home):
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    # Root may write anywhere, unless it gives that up.
    as_anyone = [needs(shutil.which("setpriv"), "setpriv"), "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    before = files_in(home)
    try:
        routed = subprocess.run([*as_anyone, SKILLDESK, "route", REQUESTS["slides"], "--json"], capture_output=True)
        assert (json.loads(routed.stdout)["picks"], routed.stderr) == (["slides"], b"")
        assert "slides" in hook(REQUESTS["slides"], command=[*as_anyone, SKILLDESK, "hook"])
        assert files_in(home) == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
