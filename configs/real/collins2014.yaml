# Collins et al. (2014): 49 patients with schizophrenia and 36 controls.
dataset: {events: ../../../shared/data/behaviour/collins2014_rlwm/trials.tsv, subject: subject}
output: ../../results/collins2014

models:
  rlwm: {type: rlwm, method: ml}

behaviour:
  learning: {mean: choice == correct_choice, count: [block, stimulus], where: count <= 9, by: [set_size, count]}

statistics:
  patients: {of: rlwm, between: {group: [patient, control]}}
