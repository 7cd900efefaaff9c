"""The names of a register's plugins."""

GUARD_PLUGIN = "skilldesk-guard"
# The marketplace for HTTP, whose plugins are archives.
WEB_MARKETPLACE = "marketplace.json"


def plugin_name(register: str, collection: str = "") -> str:
    return f"{register}-{collection}" if collection else register
