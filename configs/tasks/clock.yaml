# The clock task (Strauss et al., 2011).
#   deltabold simulate configs/simulations/clock.yaml
#   deltabold run configs/tasks/clock.yaml
dataset: {bids: ../../results/clock/study, tr: 2, scans: 215}
output: ../../results/clock/analysis

models:
  frank: {type: time_conflict, method: ml}
  chapter:                             # as Albrecht et al. (2018) describe it, where that is not Frank's code
    type: time_conflict
    method: ml
    settings: {split: median, explore: always, best: above_mean, last_outcome: learn}

behaviour:
  response_time: {mean: rt_ms, by: [condition, 10 * ceil(trial / 10)]}
  late_response_time: {mean: rt_ms, where: trial > 25, by: [condition]}

statistics:
  slowing: {of: late_response_time.IEV - late_response_time.DEV}
  groups: {of: frank, between: {group: [patient, control]}}

designs:
  exploration:
    events:
      clock:
        duration: 0
        modulators: {uncertainty: abs(frank.sd_slow - frank.sd_fast)}
        standardise: false
      outcome: {onset: outcome_onset, modulators: {pe: frank.pe}, standardise: true}
