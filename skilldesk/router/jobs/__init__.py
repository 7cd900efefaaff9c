"""Everyday jobs, such as debugging, whose requests share no word with the skills that serve them."""
