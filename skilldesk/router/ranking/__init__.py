"""Ordering the entries for a request, and saying how sure that is."""
