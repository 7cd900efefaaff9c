"""Reading skills from a folder or a tree, and rows from a file."""
