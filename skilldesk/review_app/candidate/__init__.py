"""What the Review page shows of one candidate: its card, and the views under it."""
