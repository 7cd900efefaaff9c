"""The index: building, publishing and reading it."""
