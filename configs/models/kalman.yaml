about: A Kalman filter for payoffs that drift, with a bonus for uncertain options

inputs:
  reward: {kind: outcome, may_be_missing: true, about: The outcome}

# Choices show only the ratios of the three spreads, so two are fixed. These suit rewards of 0 and 1.
parameters:
  drift: {bounds: [0, 1], prior: 'gamma(1.2, 0.2)', about: Believed s.d. of a payoff's change per trial}
  beta: {bounds: [0, 50], prior: 'gamma(1.2, 5)', about: Inverse temperature}
  bonus: {bounds: [-5, 5], prior: 'normal(0, 1)', about: Worth of one s.d. of uncertainty}
  noise: {bounds: [0.001, 100], fixed: 0.5, about: Believed s.d. of a reward about its payoff}
  mean0: {bounds: [-100, 100], fixed: 0.5, about: Starting belief}
  sd0: {bounds: [0, 100], fixed: 0.3, about: Its s.d.}

state:
  M: {by: [arm], initial: mean0}
  V: {by: [arm], initial: sd0 ^ 2}

choice:
  softmax: beta * (M[option] + bonus * sqrt(V[option]))

signals:
  value: M[chosen]
  uncertainty: sqrt(V[chosen])
  gain: if(missing(reward), n/a, V[chosen] / (V[chosen] + noise ^ 2))
  pe: reward - value

updates:
  M[chosen]: value + gain * pe
  V[chosen]: (1 - gain) * V[chosen]
  V[arm]: V[arm] + drift ^ 2            # every arm seen so far, chosen or not
