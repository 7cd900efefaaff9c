"""The daily run, its clock and its workers."""
