"""Candidates: their intake, life cycle, copies, needs, updates and freshness."""
