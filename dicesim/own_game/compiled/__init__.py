"""Runs a game under Numba."""
