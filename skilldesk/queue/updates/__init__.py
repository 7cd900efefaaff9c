"""Upstream changes to what the register holds."""
