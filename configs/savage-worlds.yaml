# Savage Worlds: is a bigger trait die always better?
# Dice ace (explode), and a Wild Card also rolls a d6 and keeps the higher. Most targets are 4.
model: dice
seed: 2003
trials: 2e7
ask: {among: trait}
sweep:
  character:
    extra: $trait
    wild_card: "{$trait, d6!}kh1"
  trait:
    d4: d4!
    d6: d6!
    d8: d8!
    d10: d10!
    d12: d12!
params:
  roll: $character
thresholds: 1..20
