"""Finding skills and taking snapshots of them."""
