"""Plays the user's untouched function along the solved graph, before any exact answer is believed."""
