"""From a file or a notebook's function to a loaded game, with all that it depends on and its identity."""
