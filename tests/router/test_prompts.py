import pytest

from skilldesk.router.prompts import is_command, plus_as_slash, wants_no_note


@pytest.mark.parametrize("prompt", ["## Task\nx", "# Task\n\nx", "/srv/app/Dockerfile x", "/tone-down x", "+1, x"])
def test_a_request_is_neither_a_command_nor_a_notification(prompt):
    assert not wants_no_note(prompt)
    assert not is_command(prompt)


@pytest.mark.parametrize("prompt", ["<task-notification>\n<summary>x</summary>", " # a memo", "!ls", " "])
def test_what_is_not_for_the_model_wants_no_note(prompt):
    assert wants_no_note(prompt)


def test_a_plus_stands_for_a_slash():
    assert [plus_as_slash(prompt) for prompt in (" +slides", "1 +2", "+ x")] == ["/slides", "1 +2", "+ x"]
