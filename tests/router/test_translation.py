import numpy as np
import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.router import DATA
from skilldesk.router.corpus_stats import packaged_corpus
from skilldesk.router.entry import IndexEntry
from skilldesk.router.index.build import prepare, write_index
from skilldesk.router.index.reader import Index
from skilldesk.router.query.translation import fetch_language_model, is_english, is_surely_foreign, load_gloss
from skilldesk.router.route import Router
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.frontmatter import Document
from tests.support import DESCRIPTIONS
from tests.text.tiny_bert import PIECES, random_weights, write_model

MEANINGS = {"▁form": "forms", "ulare": "forms", "▁ausfüllen": "fill", "表单": "forms", "填写": "fill"}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    """Names a model whose layers change nothing, and whose pieces have their meanings' vectors in the glossary."""
    with np.load(DATA / "glossary.npz") as file:
        glossary = dict(zip(file["words"].tobytes().decode().split(), file["vectors"], strict=True))
    weights = random_weights(len(glossary["fill"]))
    for name, values in weights.items():
        if "word_embeddings" not in name:
            values[:] = 1 if name.endswith("LayerNorm.weight") else 0
    for piece, meaning in MEANINGS.items():
        weights["embeddings.word_embeddings.weight"][PIECES.index(piece)] = glossary[meaning]
    return RouterSettings(language_model=str(write_model(tmp_path_factory.mktemp("model"), weights)))


def router_over(descriptions, folder, gloss):
    entries = [
        prepare(IndexEntry(name, description), Document({}, ""), None, gloss)
        for name, description in descriptions.items()
    ]
    write_index(folder / "index", entries, RouterSettings(), None)
    return Router(Index(folder / "index"), RouterSettings(), gloss=gloss)


@pytest.mark.parametrize(
    "text",
    [
        "lora finetune llama",
        "kuberntes netwrok policy on gke",
        "email José the quarterly report",
        "tag os images build",
    ],
)
def test_a_terse_request_full_of_names_is_english(text):
    assert is_english(text, packaged_corpus())


@pytest.mark.parametrize("text", ["busca un gif de perros", "datenbank migration erstellen", "填写 PDF 表单"])
def test_another_language_is_not_english(text):
    assert not is_english(text, packaged_corpus())


def test_unknown_words_alone_are_not_surely_foreign():
    assert not is_surely_foreign("datenbank migration erstellen")
    assert is_surely_foreign("bitte eine Datenbank erstellen")


@pytest.mark.parametrize(
    ("text", "english"),
    [("bitte Docker formulare ausfüllen?", "Docker forms fill"), ("填写表单", "fill forms"), ("?", "?")],
)
def test_each_word_is_put_into_english(options, text, english):
    assert load_gloss(options)(text) == english


def test_a_request_in_another_language_gets_its_pick(options, tmp_path):
    result = router_over(DESCRIPTIONS, tmp_path, load_gloss(options)).route("填写表单")
    assert result.picks[0] == "pdf-forms"
    assert "Read as “fill forms”" in result.why


def test_an_entry_in_another_language_is_found_in_english(options, tmp_path):
    descriptions = {"slides": DESCRIPTIONS["slides"], "表单": "填写表单"}
    assert router_over(descriptions, tmp_path, load_gloss(options)).route("fill forms").candidates[0][0] == "表单"


def test_without_the_model_the_reason_says_how_to_fetch_it(tmp_path):
    result = router_over(DESCRIPTIONS, tmp_path, load_gloss(RouterSettings(language_model=""))).route("填写表单")
    assert result.picks == []
    assert "skilldesk languages" in result.why


def test_a_damaged_model_translates_nothing(tmp_path):
    folder = write_model(tmp_path / "model", random_weights(8))
    (folder / "model.safetensors").write_bytes(b"cut short")
    assert load_gloss(RouterSettings(language_model=str(folder)))("填写表单") == ""


def test_no_model_is_fetched_when_the_setting_is_empty():
    with pytest.raises(SkilldeskError, match="is empty"):
        fetch_language_model(RouterSettings(language_model=""))
