# Learning with working memory, near the group means of Collins's patients and controls.
# configs/tasks/rlwm.yaml analyses it. `deltabold recover` on this file measures recovery.
output: ../../results/rlwm/study
task: {name: rlwm}

agents:
  control:
    count: 12
    type: rlwm
    parameters:
      rho: beta(15, 1.5)
      decay_wm: beta(4, 21)
      negative_rate: beta(4, 7)
      alpha: &alpha beta(2, 30)
      capacity: &capacity normal(3.4, 0.8)
      lapse: &lapse beta(2, 60)
      sticky: &sticky normal(0, 0.02)
  patient:
    count: 12
    type: rlwm
    parameters:
      rho: beta(10, 2)
      decay_wm: beta(6, 19)
      negative_rate: beta(2, 11)
      alpha: *alpha
      capacity: *capacity
      lapse: *lapse
      sticky: *sticky
