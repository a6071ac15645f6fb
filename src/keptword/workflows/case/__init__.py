"""`keptword case`: choose conversations, put stand-ins in them, and write them as a suite."""
