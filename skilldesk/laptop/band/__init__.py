"""The band, which shows the likely skill while a person types."""
