"""Finds a conversation's secrets, and masks them in all that is shown."""
