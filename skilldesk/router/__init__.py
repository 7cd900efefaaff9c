"""Index, rank, gate and deciders. It reads a published index and never the database."""
