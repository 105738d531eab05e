# OpenNeuro ds004647 (Park et al.): orthogonalised go/no-go, from choices to regressors for SPM.
dataset:
  bids: ../../../shared/data/bids/ds004647
  task: gng
  scans: 277                     # from dcmmeta_shape in the sidecars, as the images are not here
output: ../../results/ds004647

trials:
  go: key_pressed                # a withheld press is a response, so no trial is missed
  reward: outcome                # the column `cue` already has its input's name

models:
  m3: {type: gonogo_m3}
  m4: {type: gonogo_m4}

designs:
  error:
    events:
      cue: {onset: cueOnset}
      press: {onset: targetOnset + response_time, where: key_pressed == 1}
      feedback:                  # the error is in units of each person's rho, so it is standardised
        onset: fbOnset
        modulators: {pe: m4.pe_q}
        standardise: true

export: [spm]
