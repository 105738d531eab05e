# A drug crossover: 16 people do the bandit task twice, half of them on the drug first.
# configs/crossover.yaml analyses it.
output: ../../results/crossover/study
seed: 1
task: {name: bandit, runs: 2}
sessions: {drug: [placebo, levodopa]}

agents:
  people:
    count: 16
    type: counterfactual_q
    parameters: {alpha: 0.4, alpha_unchosen: 0.3, beta: "lognormal(4, 0.3)", q0_1: 0.5, q0_2: 0.5}

bold:
  voxel_mm: 6
  trials: {choice: choice, reward_chosen: reward, reward_unchosen: foregone}
  models:
    q:
      type: counterfactual_q
      parameters: {alpha: 0.4, alpha_unchosen: 0.3, beta: true_beta, q0_1: 0.5, q0_2: 0.5}
  responses:
    # The prediction error moves both striata by 0.5% per unit, and the drug adds 0.3% to that.
    error: {onset: outcome_onset, value: q.pe_chosen, size: 0.5, radius: 10}
    drug:
      onset: outcome_onset
      value: if(drug == "levodopa", q.pe_chosen, 0)
      size: 0.3
      radius: 10
