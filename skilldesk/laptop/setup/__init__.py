"""Connecting a laptop, checking it and disconnecting it."""
