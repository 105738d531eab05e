# The analysis of Li and Daw (2011), on the simulated sample study.
# Its images come from: deltabold simulate configs/simulations/li_daw.yaml
dataset:
  bids: ../sample_bids
  task: bandit
  preprocessed: ../sample_bids/derivatives/fmriprep
  space: MNI152NLin2009cAsym
output: ../results

trials:
  choice: choice
  reward_chosen: reward
  reward_unchosen: foregone

models:
  q: {type: counterfactual_q, method: ml}
  pg: {type: policy_gradient, method: ml}

designs:
  policy:                      # the policy-gradient teaching signal
    events:
      cue: {onset: onset, duration: 0}
      press: {onset: choice_onset}
      outcome: {onset: outcome_onset, modulators: {delta: reward - pg.kappa * foregone}}
  errors:                      # Q-learning's two prediction errors
    events:
      cue: {onset: onset, duration: 0}
      press: {onset: choice_onset}
      outcome:
        onset: outcome_onset
        modulators: {delta_c: q.pe_chosen, delta_u: q.pe_unchosen}
        standardise: false
  components:                  # outcomes and expectations apart, which tells the two models apart
    events:
      cue: {onset: onset, duration: 0}
      press: {onset: choice_onset}
      outcome:
        onset: outcome_onset
        modulators: {R_c: reward, R_u: foregone, Q_c: q.q_chosen, Q_u: q.q_unchosen}
        standardise: false
    contrasts:
      minus_R_u: -R_u
      any_value: [Q_c, Q_u]

first_level: {high_pass: 128, smoothing: 6, confounds: [motion]}

group:
  conjunctions:
    error: [components.R_c, components.minus_R_u]

rois:
  left_striatum: {conjunction: error, near: [-12, 10, -6]}
  right_striatum: {conjunction: error, near: [12, 10, -6]}

correlations:
  foregone: {rois: [left_striatum, right_striatum], effect: components.minus_R_u, with: pg.kappa}

comparisons:                   # which teaching signal predicts the images better?
  teaching_signal: {designs: [policy, errors]}

sweeps:                        # does that depend on the fitted weight of the foregone reward?
  kappa: {parameter: pg.kappa, effect: policy.delta}

time_courses:
  foregone: {event: components.outcome, by: R_u}
