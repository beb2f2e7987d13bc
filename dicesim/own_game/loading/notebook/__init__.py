"""Writes a function from a notebook or script, and all that it reaches, as the text of one module."""
