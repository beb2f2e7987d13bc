"""Exact answers for a game written in ordinary Python.

`code/` cuts the game's functions into steps, `values/` turns its variables into states, and `machine.py` runs
a step once for each way that its dice can fall. `dicesim.solving` solves the graph that this makes, and
`checking/` compares that graph with the user's own function.
"""
