"""Rates over time, and alerts that say what got worse, since when and for whom."""
