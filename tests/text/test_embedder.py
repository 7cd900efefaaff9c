"""Which revision of a model is fetched, and which is used."""

import re

import huggingface_hub
import pytest

from skilldesk.settings.routing import RouterSettings
from skilldesk.text.embedder import download, folder_holding
from tests.support import write


@pytest.fixture
def revision_fetched(monkeypatch):
    revisions = []
    monkeypatch.setattr(huggingface_hub, "is_offline_mode", lambda: False)
    monkeypatch.setattr(huggingface_hub, "set_client_factory", lambda factory: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url, **_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, revision, **__: revisions.append(revision))

    def fetch(model):
        assert download(model, ["file"], "", again=False) == ""
        return revisions[-1]

    return fetch


@pytest.mark.parametrize("model", [RouterSettings.model, RouterSettings.language_model])
def test_a_default_model_is_fetched_at_a_commit(revision_fetched, model):
    assert re.fullmatch("[0-9a-f]{40}", revision_fetched(model))


def test_a_model_that_the_user_names_is_not_pinned(revision_fetched):
    assert revision_fetched("someone/model") is None


def test_any_downloaded_revision_serves_until_the_pinned_one_is_there(revision_fetched, setting, tmp_path):
    model = RouterSettings.model
    setting(HF_HUB_CACHE=tmp_path)
    snapshots = tmp_path / f"models--{model.replace('/', '--')}" / "snapshots"
    for revision in ("0" * 40, revision_fetched(model)):
        write(snapshots / revision, {"file": ""})
        assert folder_holding(model, ["file"]) == snapshots / revision
