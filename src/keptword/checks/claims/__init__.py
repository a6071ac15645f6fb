"""Follows each piece of work from the request, through the calls, to what the customer was told."""
