# Is advantage of disadvantage better than disadvantage of advantage?
# Advantage keeps the higher of two rolls, and disadvantage the lower.
model: dice
seed: 2020
trials: 1e8
ask:
  among: strategy
  where: {strategy: [single, advantage_of_disadvantage, disadvantage_of_advantage]}
sweep:
  sides: [6, 8, 12, 20]
  strategy:
    single: d$sides
    advantage: adv(d$sides)
    disadvantage: dis(d$sides)
    advantage_of_disadvantage: adv(dis(d$sides))
    disadvantage_of_advantage: dis(adv(d$sides))
params:
  roll: $strategy
thresholds: 1..20
