"""Rules on a reply before it is sent and on a call before it runs, by the checks of `verify`."""
