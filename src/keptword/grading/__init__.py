"""The machinery that jobs grade with: safely, in parallel, again, or with a judge."""
