# Wager et al. (2008): 30 participants' maps of reappraisal minus look. They were converted from
# Analyze files, so left and right are unverified.
output: ../../results/wager2008

designs:
  emotion:
    maps:
      reappraise: "../../../shared/data/bold/wager2008/sub-{subject}_con.nii.gz"

group:
  tfce: true

rois:
  # rois/tests.tsv tests this cluster's mean with each participant left out of its choice.
  medial_frontal: {cluster: emotion.reappraise, near: [7, 24, 54]}
