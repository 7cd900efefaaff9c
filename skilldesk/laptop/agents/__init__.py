"""Where each coding agent keeps things, and what it has installed."""
