"""A second reading, by meaning, for what the rules' wordings miss. It raises warnings and clears nothing."""
