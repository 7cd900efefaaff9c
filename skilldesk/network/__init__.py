"""The one place that makes HTTP clients: what they trust, which proxy they use and who gets a credential."""
