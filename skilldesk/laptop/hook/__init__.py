"""The hook that an agent runs on every prompt."""
