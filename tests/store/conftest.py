from tests.registry.curator import curator, stocked  # noqa: F401
