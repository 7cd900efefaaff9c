"""The team's changes to a skill's files, and how they follow upstream."""
