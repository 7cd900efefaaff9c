from skilldesk.router.collisions import Collider, Collision
from skilldesk.settings.routing import RouterSettings
from skilldesk.skills.routed_entry import RoutedEntry
from tests.support import DESCRIPTIONS

REGISTER = [RoutedEntry(name, text, slug=name, digest=name) for name, text in DESCRIPTIONS.items()]


def collisions(name, description, digest="new", **options):
    return Collider(REGISTER, RouterSettings(**options)).collisions(RoutedEntry(name, description, digest=digest))


def test_a_taken_name_is_given_once_though_the_description_is_alike_too():
    assert collisions("Slides", DESCRIPTIONS["slides"], model="/absent") == [Collision("slides", "name", 1)]


def test_the_same_content_collides_under_any_name():
    assert collisions("deck", "Talks.", "slides", model="/absent") == [Collision("slides", "content", 1)]


def test_words_find_a_lookalike_without_a_model():
    assert collisions("deck", DESCRIPTIONS["slides"], model="/absent") == [Collision("slides", "description", 1)]


def test_meaning_finds_a_lookalike_with_few_words_in_common(model):
    assert [found.entry for found in collisions("pptx", "Create and edit PowerPoint slideshows for talks.")] == [
        "slides"
    ]
