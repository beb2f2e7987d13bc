"""Runs a user's game in a process of its own, so that a trial which hangs or crashes can be named."""
