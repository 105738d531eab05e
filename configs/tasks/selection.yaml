# Probabilistic selection. Stimuli 1 to 6 are A to F.
#   deltabold simulate configs/simulations/selection.yaml
#   deltabold run configs/tasks/selection.yaml
dataset: {bids: ../../results/selection/study, tr: 2, scans: [120, 120, 120, 230]}
output: ../../results/selection/analysis

models:
  q: {type: q_learning, parameters: {q0: 0.5}}
  asymmetric: {rules: ../models/asymmetric.yaml}
  opal: {type: opal}

behaviour:
  learning: {mean: choice == correct_choice, where: phase == "learn", by: [pairing, 5 * ceil(presentation / 5)]}
  transfer: {mean: choice == correct_choice, where: phase == "transfer", by: [pairing]}
  choose_a:
    mean: choice == correct_choice
    where: phase == "transfer" and min(option1, option2) == 1 and pairing != "AB"
  avoid_b:
    mean: choice == correct_choice
    where: phase == "transfer" and min(option1, option2) == 2

statistics:
  rates: {of: asymmetric.alpha_positive - asymmetric.alpha_negative}
  bias: {of: choose_a - avoid_b, with: opal.rho}

designs:
  critic:
    events:
      cue: {onset: onset, duration: 0, modulators: {act: opal.act_chosen}, standardise: true}
      outcome:
        onset: outcome_onset
        where: phase == "learn"
        modulators: {pe: opal.pe_critic}
        standardise: false
