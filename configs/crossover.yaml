# Does a drug strengthen the striatal prediction error? The study is simulated:
#   deltabold simulate configs/simulations/crossover.yaml
dataset:
  bids: ../results/crossover/study
  preprocessed: ../results/crossover/study/derivatives/fmriprep
  sessions: separate
output: ../results/crossover/analysis

trials: {choice: choice, reward_chosen: reward, reward_unchosen: foregone}

models:
  q: {type: counterfactual_q, use: group_mean}

designs:
  errors:
    events:
      cue: {onset: onset, duration: 0}
      outcome: {onset: outcome_onset, modulators: {delta: q.pe_chosen}, standardise: false}

first_level: {rois: [striatum]}  # fits only these voxels

group:
  tests:
    drug: {effect: errors.delta, within: {drug: [levodopa, placebo]}}

rois:
  striatum: {sphere: [12, 10, -6], radius: 10}
