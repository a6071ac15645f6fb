"""Reads and audits the campaign packet, one JSON file with a whole experiment."""
