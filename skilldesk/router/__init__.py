"""Index, rank, gate and deciders. It reads a published index and never the database."""

from pathlib import Path

DATA = Path(__file__).with_name("data")
