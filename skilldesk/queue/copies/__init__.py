"""Copies of one skill: grouping them, and telling the original and a rename."""
