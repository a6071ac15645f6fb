"""Keeps the folder of `serve`: what has arrived, its grading, and what follows from that."""
