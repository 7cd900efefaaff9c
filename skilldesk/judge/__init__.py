"""Findings and verdicts. They are evidence; nothing here decides."""
