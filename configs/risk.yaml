# Risk: with equal armies, when is the attacker the favourite, and should the defender roll both dice?
# `conquered` is the attacker's chance, so the defender wants it low.
# `dicesim examples risk.py` prints the game. To run a copy: `model: risk.py:battle`.
model: dicesim.configs.games.risk:battle
seed: 1957
trials: 2e5
ask: {among: defence, lowest: true}
sweep:
  defence:
    two_dice: {defence_dice: 2}
    one_die: {defence_dice: 1}
  armies: [1..6, 10, 20]
params:
  attackers: $armies
  defenders: $armies
