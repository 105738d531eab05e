#include "deltabold/inference/test_distribution.hpp"

#include <algorithm>

#include "deltabold/stats/classical.hpp"

namespace deltabold::inference {
namespace {

std::optional<RandomField> make_random_field(const StatisticMaps& maps, const space::Mask& search,
                                             const Options& options) {
  const Dimensions& size = maps.dimensions;
  if (!size.is_classical() && !uses_random_fields(options.correction)) return std::nullopt;
  // Welch's degrees of freedom vary from voxel to voxel; the field takes their mean.
  const double df = stats::summarise_values(std::vector<double>(maps.df.begin(), maps.df.end())).mean;
  if (!maps.fwhm || !(df > 3) || (size.component_count > 1 && size.tested_count > 1)) return std::nullopt;
  RandomField field{.df1 = static_cast<double>(size.get_df1()),
                    .df2 = df,
                    .voxels = static_cast<double>(search.size()),
                    .signs = static_cast<double>(list_signs(options.sides, size).size())};
  if (size.get_df1() > 1)
    field.kind = size.component_count > 1 ? RandomField::Kind::hotelling : RandomField::Kind::f;
  const std::optional<SmallVolume>& small = options.small_volume;
  field.resels = small && small->radius && std::ranges::min(search.grid.shape) > 1
                     ? compute_sphere_resels(*small->radius, search.grid, *maps.fwhm)
                     : compute_mask_resels(small ? small->mask : search, *maps.fwhm);
  return field;
}

}  // namespace

TestDistribution compute_null_distribution(Fit fit, const Options& options,
                                           const std::function<void(double)>& report_progress) {
  TestDistribution evidence;
  evidence.search = options.small_volume ? space::intersect_masks(fit.maps.mask, options.small_volume->mask)
                                         : fit.maps.mask;
  evidence.null = compute_permutation_null(fit, evidence.search, options, report_progress);
  evidence.field = make_random_field(fit.maps, evidence.search, options);
  evidence.maps = std::move(fit.maps);
  return evidence;
}

}  // namespace deltabold::inference
