"""Settings: `skilldesk.toml` in the home folder, overridden by `SKILLDESK_SECTION_NAME` variables."""
