"""Running git, with no settings and no database."""
