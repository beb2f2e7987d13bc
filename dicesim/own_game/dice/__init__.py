"""The dice that a game is handed: their methods, their streams, paired luck, and a trial's story."""
