"""Read-only HTTP and MCP."""
