#pragma once

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/glm/contrast.hpp"
#include "deltabold/space/smoothing.hpp"

namespace deltabold::analysis {

struct FirstLevelSpec {
  using Scaling = glm::Scaling;
  using Combine = glm::Combine;
  enum class Noise { none, voxelwise, spm_ar1, spm12_ar1, spm_fast };

  space::Smoothing smoothing;
  Scaling scaling = Scaling::percent;
  bool implicit_mask = false;
  Noise noise = Noise::voxelwise;
  /// For error messages.
  std::string noise_name;
  SourceLocation noise_location;
  Combine combine = Combine::precision;
  bool saves_residuals = false;

  /// SPM's models pool voxels by their response in all runs, so all runs must be in memory before any fit.
  bool has_spm_noise() const { return noise != Noise::none && noise != Noise::voxelwise; }
  bool needs_globals() const { return implicit_mask || scaling == Scaling::global; }
};

}  // namespace deltabold::analysis
