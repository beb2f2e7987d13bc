"""What a game holds once it is loaded, so that one process can be compared with another."""
