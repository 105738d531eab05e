# Li and Daw's (2011) study: 20 people do 4 runs of a two-armed bandit that shows both outcomes.
output: ../../sample_bids
seed: 1
task: {name: bandit}

agents:
  people:
    count: 20
    type: policy_gradient
    # The paper's mean step size makes agents far more predictable than its people were.
    # These values give an NLL near its 108.
    parameters:
      eta: beta(7, 5)
      alpha: lognormal(11.5, 0.3)
      kappa: uniform(0.05, 0.95)
      w0: normal(0, 0.5)

bold:
  trials: {choice: choice, reward_chosen: reward, reward_unchosen: foregone}
  responses:
    # In both striata, by default: the policy-gradient teaching signal, with each agent's own kappa.
    striatum: {onset: outcome_onset, value: reward - true_kappa * foregone, size: 0.6}
