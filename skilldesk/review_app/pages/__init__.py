"""The pages, and the tabs and panels that only one page has."""
