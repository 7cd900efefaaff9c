"""Trials that the tests run briefly and benchmarks/team.py runs at length."""
