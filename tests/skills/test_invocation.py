import pytest

from skilldesk.skills.frontmatter import parse
from skilldesk.skills.invocation import is_user_only
from tests.support import skill


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (b"\xef\xbb\xbfinterface:\r\n  display_name: A\r\npolicy:\r\n  allow_implicit_invocation: False\r\n", True),
        (b"policy:\n  allow_implicit_invocation: true\n", False),
        (b"policy: [", False),
        (b"a: &x 1\nb: *x\n", False),
    ],
)
def test_codexs_policy_is_read_as_it_is_saved(policy, expected):
    assert is_user_only(parse(skill("a").encode()), policy) is expected
