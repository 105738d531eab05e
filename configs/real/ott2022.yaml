# Ott, Legler and Kiebel (2022): 40 participants' maps of a model-derived conflict signal, made with SPM.
dataset:
  participants: ../../../shared/data/bold/ott2022/behaviour.tsv
output: ../../results/ott2022

designs:
  planning:
    maps:
      conflict: "../../../shared/data/bold/ott2022/sub-{subject}_con_conflict.nii.gz"

rois:
  dacc: {mask: ../../../shared/data/bold/ott2022/mask_dacc.nii.gz}   # on another grid than the maps

correlations:
  speed: {rois: [dacc], effect: planning.conflict, with: mean_rt}
