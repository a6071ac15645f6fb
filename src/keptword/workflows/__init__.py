"""The job of each command, put together from the floors below."""
