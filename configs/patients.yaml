# Patients against controls on the hybrid model, from choices to a group-difference map and a symptom
# correlation. The study is simulated:
#   deltabold simulate configs/simulations/patients.yaml
#   deltabold run configs/patients.yaml
dataset:
  bids: ../results/patients/study
  preprocessed: ../results/patients/study/derivatives/fmriprep
output: ../results/patients/analysis

# One prior for everyone: estimates that are shrunk toward their own group's mean cannot be tested.
models:
  hybrid: {type: hybrid, method: hierarchical, parameters: {loss_weight: 0.5}}

behaviour:
  learning: {mean: choice == correct_choice, where: phase == "learn", by: [presentation]}
  winner_over_avoider:         # only expected values tell a frequent winner from a frequent loss-avoider
    mean: choice == correct_choice
    where: phase == "transfer" and option1 % 2 == 1 and option2 % 2 == 1 and (option1 < 5) != (option2 < 5)

statistics:
  groups: {of: [hybrid.mix, winner_over_avoider], between: {group: [patient, control]}}
  symptoms: {of: [hybrid.mix], with: negative_symptoms, where: group == "patient"}

designs:
  learning:
    events:
      # Standardised, so that a difference in the brain is not just one in the spread of the model's signal.
      cue: {onset: onset, duration: 0, modulators: {value: hybrid.q_chosen}, standardise: true}
      outcome:
        onset: outcome_onset
        where: phase == "learn"
        modulators: {error: hybrid.pe_critic}
        standardise: true

first_level: {smoothing: 8}

group:
  tests:
    groups: {effect: [learning.value, learning.error], between: {group: [patient, control]}}

rois:                          # chosen beforehand, so that testing them is not circular
  vmpfc: {sphere: [-8, 42, -2], radius: 10}
  left_striatum: {sphere: [-12, 10, -6], radius: 8}

correlations:
  symptoms: {effect: learning.value, rois: [vmpfc], with: negative_symptoms, where: group == "patient"}

report: {title: 'Patients and controls, on simulated data'}
