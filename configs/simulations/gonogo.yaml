# Pavlovian go/no-go, with patients whose go bias and sensitivity to losses are lower.
# configs/tasks/gonogo.yaml analyses it. `deltabold recover` on this file measures recovery.
output: ../../results/gonogo/study
task: {name: gonogo}

agents:
  control:
    count: 20
    type: gonogo_m4
    parameters:
      go_bias: normal(0.9, 0.4)
      rho_punishment: lognormal(5, 0.3)
      alpha: &alpha beta(4, 16)
      lapse: &lapse beta(2, 30)
      rho_reward: &rho lognormal(5, 0.3)
      pavlovian: &pavlovian normal(0.4, 0.2)
  patient:
    count: 20
    type: gonogo_m4
    parameters:
      go_bias: normal(0.3, 0.4)
      rho_punishment: lognormal(3, 0.3)
      alpha: *alpha
      lapse: *lapse
      rho_reward: *rho
      pavlovian: *pavlovian
