"""From a game's source text to steps: functions that run from one throw to the next."""
