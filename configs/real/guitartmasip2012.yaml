# Guitart-Masip's go/no-go data: 30 people. Cues 1 and 2 call for go; 1 and 3 can win.
dataset: {events: ../../../shared/data/behaviour/guitartmasip2012_gonogo/trials.tsv, subject: subject}
output: ../../results/guitartmasip2012

models:
  m1: {type: gonogo_m1}
  m2: {type: gonogo_m2}
  m3: {type: gonogo_m3}
  m4: {type: gonogo_m4}

behaviour:
  pressing: {mean: go, count: [cue], by: [cue, 10 * ceil(count / 10)]}
  # The mean of two shares: of go responses, those to cues that can win; of the others, those to cues that can lose.
  pavlovian_bias:
    mean: if(go, (cue % 2) / mean(go), (1 - (cue % 2)) / (1 - mean(go))) / 2

statistics:
  bias: {of: pavlovian_bias, with: m3.pavlovian}
