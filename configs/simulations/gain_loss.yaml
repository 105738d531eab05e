# The gain and loss-avoidance task, with the three mean values of mix in Gold et al. (2012).
# configs/tasks/gain_loss.yaml analyses it. `deltabold recover` on this file measures recovery.
output: ../../results/gain_loss/study
task: {name: gain_loss}

agents:
  control:
    count: 28
    type: hybrid
    parameters:
      mix: normal(0.7, 0.1)
      alpha_critic: &rate beta(6, 14)
      alpha_actor: *rate
      alpha_q: *rate
      beta: &beta lognormal(10, 0.2)
      loss_weight: &weight normal(0.5, 0.05)
  few_symptoms:
    count: 22
    type: hybrid
    parameters:
      {mix: 'normal(0.6, 0.1)', alpha_critic: *rate, alpha_actor: *rate, alpha_q: *rate, beta: *beta, loss_weight: *weight}
  many_symptoms:
    count: 25
    type: hybrid
    parameters:
      {mix: 'normal(0.4, 0.1)', alpha_critic: *rate, alpha_actor: *rate, alpha_q: *rate, beta: *beta, loss_weight: *weight}
