"""Installing an export into the agents' folders, and removing what was revoked."""
