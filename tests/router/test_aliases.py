from skilldesk.router.query.aliases import translated


def test_the_teams_aliases_apply_in_any_language():
    assert translated("ship the Déck", {"deck": "slides"}) == "ship the slides"


def test_spanish_is_put_into_english():
    assert translated("quiero una presentación", {}) == translated("la presentacion", {}) != "la presentacion"


def test_english_keeps_the_words_that_are_spanish_too():
    assert translated("pan to the red logo", {}) == "pan to the red logo"
