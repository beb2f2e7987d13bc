"""Checks, before a run, that a game follows from its parameters and its dice alone."""
