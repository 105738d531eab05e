#include "deltabold/analysis/design/confounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "deltabold/core/error.hpp"

namespace deltabold::analysis {
namespace {

/// The scan that a column with a single 1 among 0s marks.
std::optional<std::size_t> find_spike(std::span<const double> values) {
  const auto one = std::ranges::find(values, 1.0);
  const std::size_t zero_count = std::ranges::count(values, 0.0);
  if (one == values.end() || zero_count + 1 != values.size()) return std::nullopt;
  return one - values.begin();
}

std::string make_indicator_name(std::size_t scan) { return fmt::format("censored_{}", scan + 1); }

}  // namespace

NuisanceBuilder::NuisanceBuilder(const NuisanceSpec& spec, std::size_t run_index, const std::string& run_stem,
                                 const design::Sampling& sampling)
    : nuisance_{run_index, spec.dummy_volumes} {
  if (spec.dummy_volumes + 2 > sampling.scan_count) {
    throw InputError("insufficient_data", spec.dummy_volumes_location,
                     fmt::format("{} has only {} scans", run_stem, sampling.scan_count),
                     "check its image and dummy_volumes, or exclude the run");
  }
  const std::size_t scan_count = sampling.scan_count - spec.dummy_volumes;
  const double cutoff = spec.high_pass_seconds;
  if (cutoff > 0 && cutoff < 4 * sampling.tr) {
    throw InputError("invalid_config", spec.high_pass_location,
                     fmt::format("a cut-off of {:g} s would remove most of the signal", cutoff),
                     "give the period in seconds, such as 128, and not a frequency");
  }
  if (const std::size_t cosine_count = design::count_high_pass_cosines(scan_count, sampling.tr, cutoff);
      cosine_count > design::max_cosine_count) {
    throw InputError(
        "limit_exceeded", spec.high_pass_location,
        fmt::format("the high-pass filter of a run of {} scans needs {} cosines, over the limit of {}",
                    scan_count, cosine_count, design::max_cosine_count),
        "check dataset.scans and the TR, raise first_level.high_pass, or split the run", {run_stem});
  }
  nuisance_.cosines = design::make_high_pass_cosines(scan_count, sampling.tr, cutoff);
  nuisance_.confounds.resize(Eigen::Index(scan_count), 0);
}

void NuisanceBuilder::add_confound(const std::string& name, std::span<const double> values) {
  // A spike regressor would leak its outlier into the next scan through the whitening.
  if (const std::optional<std::size_t> scan = find_spike(values)) {
    censored_.emplace(*scan, name);
    return;
  }
  std::vector<double> kept(values.begin() + std::ptrdiff_t(nuisance_.dummy_volumes), values.end());
  design::centre_values(kept);
  nuisance_.names.push_back(name);
  confound_values_.insert(confound_values_.end(), kept.begin(), kept.end());
}

void NuisanceBuilder::censor_flagged_scans(const std::string& name, std::span<const double> flags) {
  const bool is_spike = find_spike(flags).has_value();
  for (std::size_t scan = 0; scan < flags.size(); ++scan) {
    if (flags[scan] > 0) censored_.emplace(scan, is_spike ? name : make_indicator_name(scan));
  }
}

void NuisanceBuilder::censor_high_motion(std::span<const double> displacements, double max_displacement) {
  for (std::size_t scan = 0; scan < displacements.size(); ++scan) {
    if (displacements[scan] > max_displacement) censored_.emplace(scan, make_indicator_name(scan));
  }
}

design::RunNuisance NuisanceBuilder::build_nuisance() const {
  design::RunNuisance nuisance = nuisance_;
  nuisance.confounds =
      Eigen::MatrixXd::Map(confound_values_.data(), nuisance_.confounds.rows(), std::ssize(nuisance_.names));
  for (const auto& [scan, name] : censored_) {
    if (scan < nuisance.dummy_volumes) continue;
    nuisance.censored.push_back(scan - nuisance.dummy_volumes);
    nuisance.censored_names.push_back(name);
  }
  return nuisance;
}

}  // namespace deltabold::analysis
