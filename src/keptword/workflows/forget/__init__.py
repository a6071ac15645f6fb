"""Erases one customer from runs, rollouts and the folder of a server."""
