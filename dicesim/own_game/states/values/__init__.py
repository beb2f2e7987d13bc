"""A game's values as the solver holds them, and states made of them."""
