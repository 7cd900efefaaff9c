"""Keeping an installation sound: doctor, backup and restore."""
