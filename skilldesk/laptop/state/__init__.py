"""What a laptop stores: its one record, and each repository's pins."""
