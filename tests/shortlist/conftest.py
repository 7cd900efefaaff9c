from tests.shortlist.varied import varied  # noqa: F401
