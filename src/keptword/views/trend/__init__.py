"""Rates over time, and the alerts on them."""
