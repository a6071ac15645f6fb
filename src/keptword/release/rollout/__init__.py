"""Gives a candidate more customers step by step, for as long as the gate allows."""
