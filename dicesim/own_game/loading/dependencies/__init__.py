"""The files that a game reads and the local modules that it imports: noticing them, and serving copies."""
