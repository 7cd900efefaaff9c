"""What several pages draw: cards, dialogs, files and diffs."""
