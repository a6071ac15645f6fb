"""Runs a rollout in its folder."""
