# OpenNeuro ds002543 (Jahfari et al.): probabilistic selection, with the authors' own fitted parameters.
# The prediction errors that this gives are those of the events' RPE column.
dataset:
  bids: ../../../shared/data/bids/ds002543
  task: RLlearningphase
  scans: 345                     # assumed, as the images are not here; it covers the last event
output: ../../results/ds002543

trials:
  missed: Response == "omission"
  chosen: Choice
  option1: substr(Pair, 1, 1)
  option2: substr(Pair, 2, 1)
  reward: Balance == 1

models:
  q:
    type: q_learning
    settings: {rates: separate}
    parameters: {alpha_gain: alpha_gain, alpha_loss: alpha_loss, beta: Beta_Q, q0: 0.5}

designs:
  error:
    events:
      pair: {}
      feedback: {onset: Feedback_Onset, modulators: {rpe: q.pe_q}, standardise: true}
  components:                    # the error is nearly the outcome here, so test its two halves as well
    events:
      pair: {}
      feedback: {onset: Feedback_Onset, modulators: {outcome: Balance == 1, value: q.q_chosen}, standardise: true}

export: [spm, fsl]
