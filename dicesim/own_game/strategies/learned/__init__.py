"""Learned play: a small network that practises a game against itself, and then answers `decide`."""
