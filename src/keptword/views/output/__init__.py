"""The means of showing anything: the terminal, progress and HTML pages."""
