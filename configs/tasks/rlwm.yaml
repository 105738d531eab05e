# Reinforcement learning with working memory (Collins et al., 2014), a block per run.
#   deltabold simulate configs/simulations/rlwm.yaml
#   deltabold run configs/tasks/rlwm.yaml
dataset: {bids: ../../results/rlwm/study, tr: 2, scans: 145}
output: ../../results/rlwm/analysis

models:
  rlwm: {type: rlwm}
  chapter:                             # Albrecht et al. (2018) fit beta and let both systems forget
    type: rlwm
    free: [beta, decay_rl]
    parameters: {sticky: 0}

behaviour:
  learning: {mean: choice == correct_choice, by: [set_size, presentation]}
  accuracy: {mean: choice == correct_choice, by: [set_size]}

statistics:
  groups: {of: rlwm, between: {group: [patient, control]}}
  load: {of: accuracy.2 - accuracy.6}

designs:
  errors:
    events:                            # the cue comes too shortly before the outcome to be told from it
      outcome: {onset: outcome_onset, modulators: {pe_rl: rlwm.pe_rl, pe_wm: rlwm.pe_wm}, standardise: false}
