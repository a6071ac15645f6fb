"""What the commands store and print as JSON: summaries, audits and probes."""
