"""Exact answers for a game written in ordinary Python.

`code/` cuts the game's functions into steps, `values/` turns its variables into states, `machine.py` runs a
step once for each way that its dice can fall, and `chain/` solves the Markov chain that this makes.
"""
