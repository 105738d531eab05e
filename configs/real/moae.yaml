# SPM's auditory data set (Rees and Friston): one run of listening and rest, already smoothed.
# Add `first_level: {preset: spm}` to get SPM12's own t map.
dataset:
  events: ../../../shared/data/bold/moae/sub-{subject}_task-auditory_events.tsv
  bold: ../../../shared/data/bold/moae/sub-{subject}_task-auditory_space-MNI_desc-smoothed_bold.nii.gz
  task: auditory
  tr: 7
output: ../../results/moae

designs:
  blocks:
    events:
      listening: {}
