#include "deltabold/analysis/group/threshold.hpp"

#include <fmt/core.h>

#include "deltabold/stats/distributions.hpp"

namespace deltabold::analysis {

double Threshold::compute_height_z() const { return stats::compute_normal_critical(options.height); }

std::string Threshold::make_key() const {
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {}", options.height, static_cast<int>(options.correction),
                     options.alpha, static_cast<int>(options.sides), options.extent, options.permutations,
                     options.tfce, options.connectivity, options.seed, coverage, small_volume);
}

}  // namespace deltabold::analysis
