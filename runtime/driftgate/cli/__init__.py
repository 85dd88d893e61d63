"""The commands. Each is thin, and imports what it needs when it runs."""
