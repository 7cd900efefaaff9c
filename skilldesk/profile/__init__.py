"""What the team works with, and what it wants."""
