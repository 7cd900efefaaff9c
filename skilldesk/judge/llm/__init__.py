"""Verdicts from a language model, within the day's budget."""
