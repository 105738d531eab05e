#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "deltabold/space/mask.hpp"

namespace deltabold::inference {

/// The smoothness of the noise along each axis, in voxels. Infinite along an axis of one voxel.
using Fwhm = std::array<double, 3>;
/// Resel counts of dimension 0 to 3 (Worsley et al. 1996).
using Resels = std::array<double, 4>;

/// The subjects whose residuals give the smoothness: at most 64, evenly spaced.
std::vector<std::size_t> select_smoothness_subjects(std::size_t subjects);

/// From standardised residuals, voxel after voxel (Kiebel et al. 1999). `inflation` is the number of
/// subjects over the degrees of freedom. Nothing if the mask holds no whole cube of voxels.
std::optional<Fwhm> estimate_fwhm(const space::Mask& mask, std::span<const float> residuals,
                                  double inflation);

/// The voxels in one resel.
double compute_resel_size(const Fwhm& fwhm);
Resels compute_mask_resels(const space::Mask& mask, const Fwhm& fwhm);
Resels compute_sphere_resels(double radius_mm, const io::Grid& grid, const Fwhm& fwhm);

}  // namespace deltabold::inference
