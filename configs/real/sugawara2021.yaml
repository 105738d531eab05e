# Sugawara and Katahira (2021): 143 people online, eight pairs, both outcomes shown.
dataset: {events: ../../../shared/data/behaviour/sugawara2021_bandit/trials.tsv, subject: subject}
output: ../../results/sugawara2021

# Option 2 is usually the better one, which people could not know, so the starting values are fixed.
models:
  q: {type: counterfactual_q, method: ml, parameters: {q0_1: 0.5, q0_2: 0.5}}
  pg: {type: policy_gradient, method: ml, parameters: {w0: 0}}
  lagged: {type: lagged_logistic}

behaviour:
  better: {mean: choice == 2, where: pair >= 3 and pair <= 6, count: [pair], by: [count]}

statistics:
  obtained_against_foregone: {of: [q.alpha - q.alpha_unchosen, lagged.b_chosen - lagged.b_unchosen]}
