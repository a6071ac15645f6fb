"""Terminal, HTML, JUnit and Markdown output, grouped by what is shown."""
