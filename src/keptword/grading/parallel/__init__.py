"""Grades logs in batches: here, in other processes, or on a cluster."""
