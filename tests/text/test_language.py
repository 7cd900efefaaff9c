import pytest

from skilldesk.text import language
from skilldesk.text.language import language_of, locale_in, without_locale


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Construire des écrans avec Expo et les composants de la plateforme.", "fr"),
        ("Usamos Django y Postgres", "es"),
        ("Wir nutzen Django", "de"),
        ("私たちはDjangoとPostgreSQLを使います", "ja"),
        ("生成演示文稿", "zh"),
        ("법령 검색", "ko"),
        ("สร้างงานนำเสนอ", "th"),
        ("Проверь этот код на ошибки", "ru"),
    ],
)
def test_a_language_is_named(text, code):
    assert language_of(text) == code


@pytest.mark.parametrize("text", ["Αυτό είναι ένα τεστ", "Django, Postgres, Café API"])
def test_a_language_that_cannot_be_named_counts_as_english(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "text",
    [
        "lora finetune llama",
        "gke node pool upgrade",
        "MIT licence header",
        "Use when the user asks where to donate, or says 기부처.",
        "",
    ],
)
def test_english_is_told_without_loading_the_identifier(text, monkeypatch):
    monkeypatch.delattr(language, "_identifier")
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    ("path", "language"),
    [("docs/ja-JP/skills/a/SKILL.md", "ja"), ("skills/review-zh/SKILL.md", "zh"), ("skills/ship-it/SKILL.md", "")],
)
def test_a_path_may_name_a_language(path, language):
    assert locale_in(path) == language


@pytest.mark.parametrize(
    ("path", "name"),
    [("skills/review-zh/SKILL.md", "review"), ("ja/agents/tester.md", "tester.md"), ("SKILL.md", "")],
)
def test_a_translation_has_its_originals_name(path, name):
    assert without_locale(path) == name
