import pytest

from skilldesk.errors import SkilldeskError
from skilldesk.git.faults import Throttled, Unreachable, UntrustedCertificate, fault_in


@pytest.mark.parametrize(
    ("stderr", "kind"),
    [
        ("fatal: unable to access 'u': The requested URL returned error: 429", Throttled),
        ("fatal: unable to access 'u': The requested URL returned error: 503", Unreachable),
        ("fatal: unable to access 'u': server certificate verification failed", UntrustedCertificate),
        ("fatal: unable to access 'u': The requested URL returned error: 403", SkilldeskError),
        ("fatal: could not read Username for 'u'", SkilldeskError),
    ],
)
def test_what_git_says_becomes_a_kind_of_fault(stderr, kind):
    assert type(fault_in(stderr, with_login=False)) is kind
