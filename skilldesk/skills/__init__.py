"""What a skill is: its files, front matter and names. Nothing here uses the database or the network."""
