"""Candidates, their copies and their order."""
