"""Release decisions, the plans for them, and rollouts."""
