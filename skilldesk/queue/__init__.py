"""Candidates: their life cycle, copies, updates and freshness."""
