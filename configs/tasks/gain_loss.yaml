# Gain and loss avoidance (Gold et al., 2012). Pairs AB and CD can win; EF and GH can lose.
#   deltabold simulate configs/simulations/gain_loss.yaml
#   deltabold run configs/tasks/gain_loss.yaml
dataset: {bids: ../../results/gain_loss/study, tr: 2, scans: [85, 85, 85, 85, 130]}
output: ../../results/gain_loss/analysis

models:
  hybrid: {type: hybrid, method: hierarchical}
  actor_critic: {type: actor_critic}
  q: {type: q_learning}
  # Albrecht et al.'s (2018) chapter divides the weights by their plain sum, which can be 0 or negative,
  # and weighs gains and losses alike. To fit that version:
  # chapter: {type: hybrid, settings: {normalise: sum}, parameters: {loss_weight: 0.5}}

behaviour:
  learning: {mean: choice == correct_choice, where: phase == "learn", by: [pairing, run]}
  transfer: {mean: choice == correct_choice, where: phase == "transfer", by: [pairing]}
  winner_over_avoider:
    mean: choice == correct_choice
    where: phase == "transfer" and option1 % 2 == 1 and option2 % 2 == 1 and (option1 < 5) != (option2 < 5)

statistics:
  groups:
    of: [hybrid.mix, winner_over_avoider]
    between: {group: [control, few_symptoms, many_symptoms]}

designs:
  errors:
    events:
      cue: {onset: onset, duration: 0}
      outcome:
        onset: outcome_onset
        where: phase == "learn"
        modulators: {pe: hybrid.pe_q}
        standardise: true
