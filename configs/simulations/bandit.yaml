# A drifting bandit that shows both outcomes, done by value learners and by policy learners.
# configs/tasks/bandit.yaml analyses it. `deltabold recover` on this file measures recovery.
output: ../../results/bandit/study
task: {name: bandit}

agents:
  values:
    count: 20
    type: counterfactual_q
    parameters:
      alpha: uniform(0.15, 0.7)
      alpha_unchosen: uniform(0.05, 0.5)
      beta: lognormal(4, 0.3)
      q0_1: 0.5
      q0_2: 0.5
  policy:
    count: 20
    type: policy_gradient
    parameters:
      eta: beta(7, 5)
      alpha: lognormal(13, 0.3)
      kappa: uniform(0.05, 0.95)
      w0: 0

models:                                # what `recover` fits
  counterfactual_q: {type: counterfactual_q, parameters: {q0_1: 0.5, q0_2: 0.5}}
  policy_gradient: {type: policy_gradient, parameters: {w0: 0}}
