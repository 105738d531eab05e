# The whole analysis of Li and Daw (2011), on the simulated sample study. li_daw.yaml is its core.
#   deltabold simulate configs/simulations/li_daw.yaml
#   deltabold run configs/li_daw_2011.yaml
dataset:
  bids: ../sample_bids
  task: bandit
  preprocessed: ../sample_bids/derivatives/fmriprep
  space: MNI152NLin2009cAsym
output: ../results/li_daw_2011

trials:
  choice: choice
  reward_chosen: reward
  reward_unchosen: foregone

# The report's parameter tables are the paper's Table 1, and its model comparison is Table 2.
# The paper prints half the usual BIC.
models:
  pg: {type: policy_gradient, method: ml}
  q: {type: counterfactual_q, method: ml}
  lagged: {type: lagged_logistic, method: ml}
  q_mean: {type: counterfactual_q, method: ml, use: group_mean}   # the same fit as q, for a robustness check

behaviour:
  stay: {mean: choice == previous(choice), by: [previous(reward), previous(foregone)]}

statistics:
  lagged_weights: {of: [lagged]}
  obtained_against_foregone: {of: [lagged.b_chosen - lagged.b_unchosen]}   # the paired test

designs:
  policy:                      # design 1: the policy-gradient teaching signal
    events:
      cue: &cue {onset: onset, duration: 0}
      press: &press {onset: choice_onset}
      outcome: {onset: outcome_onset, modulators: {delta: pg.policy_error}, standardise: false}
  errors:                      # design 2: Q-learning's two prediction errors
    events:
      cue: *cue
      press: *press
      outcome:
        onset: outcome_onset
        modulators: {delta_c: q.pe_chosen, delta_u: q.pe_unchosen}
        standardise: false
    contrasts: {minus_delta_u: -delta_u}
  components:                  # design 3: outcomes and expectations apart, which tells the models apart
    events:
      cue: *cue
      press: *press
      outcome:
        onset: outcome_onset
        modulators: {R_c: reward, R_u: foregone, Q_c: q.q_chosen, Q_u: q.q_unchosen}
        standardise: false
    contrasts:
      minus_R_u: -R_u
      minus_R_c: -R_c
      R_c_against_minus_R_u: R_c + R_u
  group_mean:                  # robustness: the group's mean parameters for everyone
    events:
      cue: *cue
      press: *press
      outcome:
        onset: outcome_onset
        modulators: {R_c: reward, R_u: foregone, Q_c: q_mean.q_chosen, Q_u: q_mean.q_unchosen}
        standardise: false
    contrasts: {minus_R_u: -R_u}
  reordered:                   # robustness: expectations first, so that they get all shared variance
    events:
      cue: *cue
      press: *press
      outcome:
        onset: outcome_onset
        modulators: {Q_c: q.q_chosen, Q_u: q.q_unchosen, R_c: reward, R_u: foregone}
        standardise: false
    contrasts: {minus_R_u: -R_u}

first_level: {high_pass: 128, smoothing: 6, confounds: [motion], orthogonalise: true}

group:
  threshold: {height: 0.001, correction: cluster_fdr, alpha: 0.05}
  permutations: 0
  tests:
    lenient:                   # do expectations show even at a low threshold?
      effect: [components.Q_c, components.Q_u]
      threshold: {height: 0.01, correction: none}
  conjunctions:
    error: [components.R_c, components.minus_R_u]
    opposite: [components.minus_R_c, components.R_u]
    error_group_mean: [group_mean.R_c, group_mean.minus_R_u]
    error_reordered: [reordered.R_c, reordered.minus_R_u]

rois:
  left_striatum: {conjunction: error, near: [-12, 10, -6]}
  right_striatum: {conjunction: error, near: [12, 10, -6]}

correlations:
  foregone: {rois: [left_striatum, right_striatum], effect: components.minus_R_u, with: pg.kappa}

report:
  title: Li and Daw (2011), on simulated data
  traces:
    Reward probabilities: [p_left, p_right]
  overlaps:
    teaching_signals: [policy.delta, errors.delta_c, errors.minus_delta_u]
