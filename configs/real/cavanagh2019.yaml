# Cavanagh's probabilistic selection (OpenNeuro ds003474): 122 people. Stimuli 1 to 6 are A to F.
dataset: {events: ../../../shared/data/behaviour/cavanagh2019_selection/trials.tsv, subject: subject}
output: ../../results/cavanagh2019

models:
  q: {type: q_learning}
  actor_critic: {type: actor_critic}
  hybrid: {type: hybrid}
  opal: {type: opal}

behaviour:
  learning:
    mean: if(choice == 1, option1, option2) % 2
    where: phase == "learn"
    count: ['min(option1, option2)']
    by: ['substr("ABCDEF", min(option1, option2), 2)', 10 * ceil(count / 10)]
  choose_a:
    mean: if(choice == 1, option1, option2) == 1
    where: phase == "transfer" and min(option1, option2) == 1 and max(option1, option2) > 2
  avoid_b:
    mean: if(choice == 1, option1, option2) != 2
    where: phase == "transfer" and min(option1, option2) == 2

statistics:
  bias: {of: choose_a - avoid_b, with: opal.rho}
