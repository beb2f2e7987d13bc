# A game of bluff: what does a smuggler gain by lying only some of the time?
# `dicesim examples smuggler.py` prints the game. To run a copy: `model: smuggler.py:gate`.
model: dicesim.configs.games.smuggler:gate
seed: 2006
trials: 1e4
sweep:
  strategy: all
  fine: [1, 3, 6]
