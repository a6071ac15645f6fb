"""All the conversations of a run: in the terminal, as a page and as JUnit XML."""
