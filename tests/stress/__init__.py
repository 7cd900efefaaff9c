"""Trials that the tests run briefly and benchmarks/stress.py runs at length."""
