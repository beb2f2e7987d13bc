"""choices.html: one offline page in which a player looks up the best choice for any cell and position."""
