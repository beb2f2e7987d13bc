# A whole game of dice and cards, under learned play: is it fair, and is any card too strong?
# `dicesim examples millrace/game.py` prints the game, and likewise cards.py, pieces.py and cards.csv.
# To run copies of them in a folder called millrace: `model: millrace.game:play`.
model: dicesim.configs.games.millrace.game:play
learn: {games: 4e3, learners: 6}
trials: 1e4
paired: true
sweep:
  rules:
    usual: {}
    later seats richer: {seat_bonus: 3}
