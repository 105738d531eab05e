# Go/no-go. Cues: 1 go to win, 2 go to avoid losing, 3 no-go to win, 4 no-go to avoid losing.
#   deltabold simulate configs/simulations/gonogo.yaml
#   deltabold run configs/tasks/gonogo.yaml
dataset: {bids: ../../results/gonogo/study, tr: 2, scans: 215}
output: ../../results/gonogo/analysis

models:
  m1: {type: gonogo_m1}
  m2: {type: gonogo_m2}
  m3: {type: gonogo_m3}
  m4: {type: gonogo_m4, method: hierarchical, prior_by: group}

behaviour:
  pressing: {mean: go, by: [cue, 10 * ceil(presentation / 10)]}
  accuracy: {mean: go == correct_go, by: [cue]}
  # The mean of two shares: of go responses, those to cues that can win; of the others, those to cues that can lose.
  pavlovian_bias:
    mean: if(go, can_win / mean(go), (1 - can_win) / (1 - mean(go))) / 2

statistics:
  groups: {of: [m4, pavlovian_bias], between: {group: [patient, control]}}
  bias: {of: pavlovian_bias, with: m4.pavlovian}

designs:
  values:
    events:                            # the signals are in units of rho, so they are standardised
      cue: {onset: onset, duration: 0, modulators: {v: m4.v, advantage: m4.q_go - m4.q_nogo}, standardise: true}
      press: {onset: choice_onset, where: go == 1}
      outcome: {onset: outcome_onset, modulators: {pe: m4.pe_q}, standardise: true}
