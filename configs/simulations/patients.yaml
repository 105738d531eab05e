# Patients and controls do the gain and loss-avoidance task in the scanner. configs/patients.yaml analyses it.
# As in Gold et al. (2012), patients rely less on expected values: their mix is lower.
output: ../../results/patients/study
seed: 1
task: {name: gain_loss}

agents:
  control:
    count: 24
    type: hybrid
    parameters:
      mix: normal(0.75, 0.1)
      alpha_critic: &rate beta(12, 28)
      alpha_actor: *rate
      alpha_q: *rate
      beta: &beta lognormal(8, 0.1)
      loss_weight: 0.5
  patient:
    count: 24
    type: hybrid
    parameters:
      {mix: 'normal(0.4, 0.2)', alpha_critic: *rate, alpha_actor: *rate, alpha_q: *rate, beta: *beta, loss_weight: 0.5}

scores:                        # a rating that only patients have, and that rises as mix falls
  negative_symptoms: {mean: 'if(group == "patient", 55 - 50 * true_mix, n/a)', sd: 6}

bold:
  voxel_mm: 5
  models:
    truth:
      type: hybrid
      parameters:
        {mix: true_mix, alpha_critic: true_alpha_critic, alpha_actor: true_alpha_actor, alpha_q: true_alpha_q,
         beta: true_beta, loss_weight: 0.5}
  responses:
    # The critic's prediction error moves both striata, alike in everyone.
    striatum: {onset: outcome_onset, value: truth.pe_critic, size: 2, radius: 9}
    # Expected value moves the ventromedial prefrontal cortex, as far as the person relies on it.
    vmpfc: {onset: onset, value: true_mix * truth.q_chosen, centres: [[-8, 42, -2]], radius: 11, size: 3}
