"""What a crawl, a run and the public route do about limits and faults."""

import shutil

import pytest

import skilldesk
from skilldesk.errors import SkilldeskError
from skilldesk.git.remote import Remote
from tests.support import GitRepository, skill, skills, write


def test_only_a_limit_that_skipped_something_reopens_it(cli, setting, tmp_path, monkeypatch):
    repository = GitRepository(tmp_path / "git").commit(skills("small") | {"big/SKILL.md": skill("big", "x" * 900)})
    setting(limits_skill_md_bytes=800)
    assert len(cli.json("crawl", repository.url)["skipped"]) == 1
    setting(limits_git_seconds=200, limits_sync_bytes=10**6, limits_skill_files=99)
    with monkeypatch.context() as patch:
        patch.setattr(Remote, "fetch", lambda *_: pytest.fail("it was fetched again"))
        assert cli.json("crawl", repository.url)["unchanged"] == 1
    setting(limits_skill_md_bytes=2000)
    report = cli.json("crawl", repository.url)
    assert (report["new"], report["unchanged"], report["skipped"]) == (1, 1, [])


@pytest.mark.parametrize("text", ["[router]\nrunat = 0.5", "[router]\nrun_at = 'high'", "router = 3", "[[["])
def test_the_public_route_names_a_bad_setting(home, text):
    write(home, {"skilldesk.toml": text})
    with pytest.raises(SkilldeskError, match="skilldesk.toml"):
        skilldesk.route("anything")


@pytest.mark.parametrize("stage", ["crawl", "publish"])
def test_a_runs_error_is_recorded_under_its_stage(cli, queued, home, setting, monkeypatch, stage):
    setting(github_search=False)
    if stage == "crawl":
        monkeypatch.setenv("PATH", "")
    else:
        shutil.rmtree(home / "index", ignore_errors=True)
        write(home, {"index": "A file where the index should be."})
    report = cli.json("run", code=None)
    assert [error["stage"] for error in report["errors"]] == [stage]
    assert report["status"] != "done" and report["judge"]["error"] == ""
