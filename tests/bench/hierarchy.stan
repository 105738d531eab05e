// q_learning with the population model of `method: hierarchical`, sampled in full.
data {
  int people;
  int trials;
  array[people, trials] int choice;
  array[people, trials] int reward;
}
parameters {
  vector[2] centre;
  vector<lower=0>[2] spread;
  matrix[people, 2] z;
}
transformed parameters {
  vector[people] alpha = inv_logit(centre[1] + sqrt(spread[1]) * z[:, 1]);
  vector[people] beta = 50 * inv_logit(centre[2] + sqrt(spread[2]) * z[:, 2]);
}
model {
  centre ~ normal(0, 5);
  spread ~ scaled_inv_chi_square(1, 1);
  to_vector(z) ~ std_normal();
  for (person in 1:people) {
    array[2] real value = {0, 0};
    vector[trials] advantage;
    for (trial in 1:trials) {
      int chosen = choice[person, trial];
      advantage[trial] = value[chosen] - value[3 - chosen];
      value[chosen] += alpha[person] * (reward[person, trial] - value[chosen]);
    }
    1 ~ bernoulli_logit(beta[person] * advantage);
  }
}
