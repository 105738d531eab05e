# The clock task, with patients who explore less.
# configs/tasks/clock.yaml analyses it. `deltabold recover` on this file measures recovery.
output: ../../results/clock/study
task: {name: clock}

agents:
  control:
    count: 20
    type: time_conflict
    settings: {mean_rt: 2000}
    parameters:
      epsilon: normal(3000, 1000)
      k: &k normal(1500, 200)
      lambda: &lambda beta(5, 15)
      alpha_go: &rate lognormal(0.3, 0.4)
      alpha_nogo: *rate
      rho: &rho lognormal(1000, 0.4)
      nu: &nu lognormal(0.25, 0.3)
      sigma: &sigma lognormal(500, 0.15)
  patient:
    count: 20
    type: time_conflict
    settings: {mean_rt: 2000}
    parameters:
      epsilon: normal(1000, 700)
      k: *k
      lambda: *lambda
      alpha_go: *rate
      alpha_nogo: *rate
      rho: *rho
      nu: *nu
      sigma: *sigma
