# Hallquist's clock task with emotional faces: 36 people, 12 blocks of 42 trials.
dataset: {events: ../../../shared/data/behaviour/hallquist_clock/trials.tsv, subject: subject}
output: ../../results/hallquist

models:
  frank: {type: time_conflict, method: ml}

behaviour:
  response_time: {mean: rt_ms, count: [block], by: [condition, 7 * ceil(count / 7)]}
  overall: {mean: rt_ms, by: [condition]}

statistics:
  slowing: {of: overall.IEV - overall.DEV}
