# The probabilistic selection task: three pairs with feedback, then all pairings without.
# configs/tasks/selection.yaml analyses it. `deltabold recover` on this file measures recovery.
output: ../../results/selection/study
task: {name: selection}

agents:
  learners:
    count: 20
    type: opal
    parameters:
      alpha_critic: uniform(0.05, 0.2)
      alpha_go: uniform(0.1, 0.4)
      alpha_nogo: uniform(0.1, 0.4)
      beta: lognormal(1.5, 0.3)
      rho: normal(0, 0.3)
