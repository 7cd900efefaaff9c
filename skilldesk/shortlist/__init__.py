"""Which waiting candidates a person should see today, and why."""
