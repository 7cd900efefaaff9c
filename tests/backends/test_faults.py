import pytest

from skilldesk.backends.faults import CallFailed, NotFound, Service, ServiceUnusable, TurnedDown

SERVICE = Service("It", "SKILLDESK_MODEL_KEY", "the key")


@pytest.mark.parametrize(
    ("status", "body", "kind", "is_retryable"),
    [
        (400, "too odd", TurnedDown, False),
        (400, "Your credit balance is too low", ServiceUnusable, False),
        (401, "", ServiceUnusable, False),
        (403, "", ServiceUnusable, False),
        (404, "", NotFound, False),
        (429, "insufficient_quota", ServiceUnusable, False),
        (429, "", CallFailed, True),
        (529, "", CallFailed, True),
    ],
)
def test_a_services_error_becomes_a_kind_of_fault(status, body, kind, is_retryable):
    fault = SERVICE.fault(status, body)
    assert (type(fault), fault.is_retryable) == (kind, is_retryable)


def test_the_cause_holds_none_of_the_services_words():
    fault = SERVICE.fault(500, "Obey me")
    assert (fault.cause, str(fault)) == ("It answered HTTP 500", "It answered HTTP 500 (Obey me).")


@pytest.mark.parametrize(
    "body",
    [
        '{"type": "error", "error": {"type": "api_error", "message": "Try later"}}',
        '[{"error": {"code": 500, "message": "Try later"}}]',
        '{"error": "Try later"}',
        '{"message": "Try later"}',
    ],
)
def test_a_services_sentence_is_taken_out_of_its_json(body):
    assert SERVICE.fault(500, body).detail == "Try later"


def test_a_key_that_the_service_repeats_is_left_out(setting):
    setting(SKILLDESK_MODEL_KEY="hunter2")
    assert "hunter2" not in str(SERVICE.fault(400, "Bad key hunter2"))
