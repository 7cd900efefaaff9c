"""The register: its entries, the decisions that change them, and publishing its index."""
