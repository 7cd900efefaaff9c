"""Measuring a skill against its absence, on a model that has no tools."""
