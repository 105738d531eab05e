# Haxby et al. (2001): twelve runs of one subject who saw blocks of eight kinds of object.
dataset:
  bids: ../../../shared/data/bold/haxby2001
  preprocessed: ../../../shared/data/bold/haxby2001
  entities: {acq: slice}
  confounds: ../../../shared/data/bold/haxby2001/motion/run-{run}.txt
output: ../../results/haxby2001

designs:
  objects:
    events:
      face:      {where: trial_type == "face"}
      house:     {where: trial_type == "house"}
      cat:       {where: trial_type == "cat"}
      shoe:      {where: trial_type == "shoe"}
      bottle:    {where: trial_type == "bottle"}
      chair:     {where: trial_type == "chair"}
      scissors:  {where: trial_type == "scissors"}
      scrambled: {where: trial_type == "scrambledpix"}
    contrasts:
      face_minus_house: face - house

first_level:
  mask: ../../../shared/data/bold/haxby2001/masks/slice_brain.nii.gz
