# The rival of li_daw.yaml: the same task, but the agents are Q-learners and their striata follow
# their own two prediction errors.
output: ../../results/li_daw_errors/study
seed: 1
task: {name: bandit}

agents:
  people:
    count: 20
    type: counterfactual_q
    parameters:
      alpha: beta(4, 4)
      alpha_unchosen: beta(3, 6)
      beta: lognormal(4, 0.3)
      q0_1: 0.5
      q0_2: 0.5

bold:
  trials: {choice: choice, reward_chosen: reward, reward_unchosen: foregone}
  models:
    q:
      type: counterfactual_q
      parameters: {alpha: true_alpha, alpha_unchosen: true_alpha_unchosen, beta: true_beta, q0_1: 0.5, q0_2: 0.5}
  responses:
    striatum: {onset: outcome_onset, value: q.pe_chosen - 0.5 * q.pe_unchosen, size: 0.6}
