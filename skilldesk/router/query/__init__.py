"""Putting a request into the words that skills use."""
