# Palminteri et al. (2017), experiment 2: 20 people, eight pairs, both outcomes shown.
dataset: {events: ../../../shared/data/behaviour/palminteri2017_bandit/trials.tsv, subject: subject}
output: ../../results/palminteri2017

# Option 2 is usually the better one, which people could not know, so the starting values are fixed.
models:
  q: {type: counterfactual_q, method: ml, parameters: {q0_1: 0.5, q0_2: 0.5}}
  pg: {type: policy_gradient, method: ml, parameters: {w0: 0}}
  lagged: {type: lagged_logistic}

behaviour:
  option_2: {mean: choice == 2, count: [pair], by: [condition, 4 * ceil(count / 4)]}

statistics:
  obtained_against_foregone: {of: [q.alpha - q.alpha_unchosen, lagged.b_chosen - lagged.b_unchosen]}
