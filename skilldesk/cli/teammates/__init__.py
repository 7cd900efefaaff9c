"""The commands that a teammate runs on a laptop."""
