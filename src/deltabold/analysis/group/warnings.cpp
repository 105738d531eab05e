#include "deltabold/analysis/group/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "deltabold/core/text.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using inference::Correction;
using inference::TestDistribution;

void warn_of_permutations(const std::string& label, const TestDistribution& evidence, double alpha,
                          Diagnostics& diagnostics) {
  const std::size_t count = evidence.null.relabellings;
  if (count == 0)
    return diagnostics.add_warning(
        {"no_permutations",
         {},
         "with permutations: 0, a correction by permutation gives no thresholded maps"});
  if (alpha * static_cast<double>(count) >= 1) return;
  diagnostics.add_warning(
      {"too_few_permutations",
       {},
       fmt::format("{0} relabellings give no p below 1/{0}, so nothing can be significant in", count),
       evidence.null.exact ? "add participants" : "raise group.permutations",
       {label}});
}

void warn_of_random_field(const std::string& label, const TestDistribution& evidence,
                          const inference::Options& options, Diagnostics& diagnostics) {
  const auto add_warning = [&](const std::string& message) {
    diagnostics.add_warning({"random_field_assumption", {}, message, "use correction: cluster_permutation"});
  };
  if (!evidence.field || !evidence.maps.fwhm) {
    return add_warning(
        label +
        " is not thresholded: random fields need full coverage and over 3 degrees of freedom, and do "
        "not cover a joint test of three or more groups");
  }
  if (options.height > 0.001 && options.correction != Correction::peak_fwe)
    add_warning("random-field cluster p values are too small at a height above 0.001");
  if (!evidence.maps.dimensions.is_classical())
    add_warning(
        "random-field p values are too small for Welch's test of small groups, and for other weighted tests");
  if (std::ranges::min(*evidence.maps.fwhm) < 3)
    add_warning(
        "the smoothness (FWHM) of some maps is under three voxels, where random-field p values are "
        "unreliable");
}

}  // namespace

std::string describe_worst_coverage(const inference::Coverage& coverage, const Cohort& cohort,
                                    std::size_t inference::SubjectCoverage::*count) {
  std::vector<std::size_t> order(cohort.participants.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return coverage.subjects[i].*count; });
  std::vector<std::string> names;
  for (const std::size_t i : order) {
    if (coverage.subjects[i].*count > 0)
      names.push_back(fmt::format("{} ({})", cohort.participants[i].id, coverage.subjects[i].*count));
  }
  return format_truncated_list(names, 5);
}

void warn_of_coverage(const GroupSpec& spec, const GroupFit& fitted, const Cohort& cohort,
                      Diagnostics& diagnostics) {
  const inference::Coverage& coverage = fitted.coverage;
  for (std::size_t i = 0; i < cohort.participants.size(); ++i) {
    if (coverage.subjects[i].covered_count > 0) continue;
    diagnostics.add_warning({"empty_map",
                             {},
                             fmt::format("the map of {} contains only NaN or 0 for", spec.effect_name),
                             "",
                             {cohort.participants[i].id}});
  }
  if (coverage.dropped_count == 0) return;
  diagnostics.add_warning(
      {"coverage_loss",
       {},
       fmt::format("{}: {} voxels that most participants have are left out at a coverage of "
                   "{}; they are missing in {}",
                   spec.design_name, coverage.dropped_count, spec.threshold.coverage,
                   describe_worst_coverage(coverage, cohort))});
}

void warn_of_scale(const GroupSpec& spec, const GroupFit& fitted, const Cohort& cohort,
                   Diagnostics& diagnostics) {
  std::vector<double> scales;
  scales.reserve(fitted.coverage.subjects.size());
  for (const inference::SubjectCoverage& subject : fitted.coverage.subjects) scales.push_back(subject.scale);
  const double median_scale = stats::compute_quantile(scales, 0.5);
  for (const std::size_t i : inference::find_scale_outliers(fitted.coverage)) {
    diagnostics.add_warning(
        {"map_scale_outlier",
         {},
         fmt::format("the map of {} is on another scale than most others: its median absolute value is "
                     "{:.2g} times theirs for",
                     spec.effect_name, scales[i] / median_scale),
         "check the units of that map or of its regressor, or list the participant under dataset.exclude",
         {cohort.participants[i].id}});
  }
}

std::string describe_partial_coverage(const GroupSpec& spec, const GroupFit& fitted, const Cohort& cohort) {
  const auto participant_count = static_cast<float>(cohort.participants.size());
  const auto partial = std::ranges::count_if(fitted.fit.maps.mask.gather_values(fitted.coverage.counts),
                                             [&](float count) { return count < participant_count; });
  if (partial == 0) return "";
  return fmt::format(
      "{}: {} voxels are tested in only the participants who cover them; most are missing in {}",
      spec.design_name, partial,
      describe_worst_coverage(fitted.coverage, cohort, &inference::SubjectCoverage::missing_count));
}

void warn_of_correction(const std::string& label, std::span<const TestDistribution* const> evidence,
                        const inference::Options& options, Diagnostics& diagnostics) {
  for (const TestDistribution* component : evidence) {
    if (inference::uses_random_fields(options.correction)) {
      warn_of_random_field(label, *component, options, diagnostics);
    } else if (options.correction != Correction::voxel_fdr && options.correction != Correction::none) {
      warn_of_permutations(label, *component, options.alpha, diagnostics);
    }
  }
}

}  // namespace deltabold::analysis
