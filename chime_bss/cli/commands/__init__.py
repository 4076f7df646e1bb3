"""One module a command; each defines `command` and imports its heavy parts only when it runs."""
