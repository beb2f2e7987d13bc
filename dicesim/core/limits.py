"""The stated limits. Input past any of them is refused before work starts."""

FILE_BYTES = 1_000_000
STORED_FILE_BYTES = 10_000_000  # A larger file that a game reads is hashed, and not refused.
STORED_FILES_BYTES = 100_000_000  # This limit is on all of one game's files together.
GAME_LOOKUPS = 10_000
SLOW_TRIAL_SECONDS = 10.0  # A longer trial is named, and waits until the other cells are done.
EXACT_STATES = 10**8
USUAL_STATES = 500_000  # The solver's budget for one cell of a user's game, unless the sweep gives another.
USUAL_DECIDING_STATES = 2_500_000
CELLS = 100_000
TRIALS = 10**15
PRACTICE_GAMES = 10**9
LEARNERS = 64
DICE_IN_A_ROLL = 10_000
ROLL_CHARACTERS = 100_000  # Room for the most dice, each typed alone, and still parsed within a second.
FACES = 10**6
OUTCOMES = 10**6
LABELS = 1_000
LABEL_CHARACTERS = 200
NESTING = 50
VALUES_IN_A_VIEW = 20_000  # This limit is on what a learner is shown at once, with its options.
DECISIONS_IN_A_LEARNED_GAME = 10_000
LEARNED_FEATURES = 2**14  # Later ones are not refused, but a learner takes no notice of them.
NUMBERS_IN_A_VARIABLE = 10**8
DEFAULT_THRESHOLDS = 10_000
BYTES_IN_THE_EXPLORER = 14_500_000
ESTIMATES_IN_THE_EXPLORER = 1_000_000
