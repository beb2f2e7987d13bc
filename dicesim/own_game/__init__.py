"""Private: a user's own game, written as one Python function and run by three engines."""
