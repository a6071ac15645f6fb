"""Brings a model judge into a job: its options, what it is shown, and the calls."""
