#pragma once

#include <vector>

#include "deltabold/space/mask.hpp"

namespace deltabold::simulate {

/// A brain-like shape in MNI coordinates: two hemispheres with a folded cortex, white matter,
/// ventricles, striatum and thalamus, a cerebellum and a brain stem.
struct Phantom {
  space::Mask brain;
  /// For each voxel of the brain, its mean brightness in each kind of image.
  std::vector<float> bold;
  std::vector<float> t1;
};

io::Grid make_phantom_grid(double voxel_mm);
Phantom make_phantom(double voxel_mm);

}  // namespace deltabold::simulate
