"""Drafts a policy from logs."""
