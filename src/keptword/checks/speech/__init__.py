"""Finds what was said: claims, requests, and the stance of a reply. It never looks at a call."""
