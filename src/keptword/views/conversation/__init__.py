"""One conversation, with its findings, their reasons and their fixes."""
