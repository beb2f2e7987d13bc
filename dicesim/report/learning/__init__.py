"""What the report says of learned play: the worth of skill, the curves, and whether to practise more."""
