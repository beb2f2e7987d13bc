"""Graphs in, answers out: the chances of a chain, and its best choices. It knows nothing of Python source."""
