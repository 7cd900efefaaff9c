"""Parsing, digests and limits: no database and no network."""
