"""What runs on a teammate's machine. It has no database, and imports nothing of the desk."""
