"""Searching the queue by words and by meaning."""
