#include "deltabold/analysis/group/model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/group/warnings.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/inference/pooled_variances.hpp"

namespace deltabold::analysis {

std::optional<std::string> describe_insufficient_sample(const GroupSpec& spec, const Cohort& cohort) {
  const std::size_t column_count =
      inference::make_model(cohort.terms, inference::Variance::equal).columns.size();
  const std::size_t min_count =
      std::max(min_group_size, column_count + spec.effect_component_count * cohort.get_component_count());
  if (cohort.participants.size() < min_count) {
    return fmt::format("needs at least {} participants, but has {}{}{}", min_count,
                       cohort.participants.size(), cohort.participants.empty() ? "" : ": ",
                       format_truncated_list(cohort.get_ids()));
  }
  const std::size_t min_per_group = cohort.terms.covariate ? 3 : 2;
  for (int group = 0; group < std::ssize(cohort.terms.group_names); ++group) {
    std::vector<std::string> members;
    for (std::size_t i = 0; i < cohort.participants.size(); ++i) {
      if (cohort.terms.groups[i] == group) members.push_back(cohort.participants[i].id);
    }
    if (members.size() >= min_per_group) continue;
    return fmt::format("needs at least {} participants in each group, but {} has {}", min_per_group,
                       cohort.terms.group_names[group],
                       members.empty() ? "none" : "only " + join_strings(members));
  }
  return std::nullopt;
}

inference::Model make_group_model(const GroupSpec& spec, const Cohort& cohort) {
  if (const std::optional<std::string> message = describe_insufficient_sample(spec, cohort)) {
    throw InputError(
        "insufficient_data", spec.location,
        fmt::format(
            "{} {}{}", spec.get_label(), *message,
            cohort.warnings.empty() ? "" : "; " + join_strings(format_warnings(cohort.warnings), "; ")),
        "add participants, or simplify or remove the test");
  }
  inference::Model result = inference::make_model(cohort.terms, spec.variance);
  if (const std::optional<std::size_t> column = inference::make_orthonormal_basis(result).redundant) {
    std::vector<std::string> earlier;
    for (std::size_t i = 0; i < *column; ++i) earlier.push_back(result.columns[i].name);
    throw InputError(
        "rank_deficient", spec.location,
        fmt::format("the model of {} is rank deficient: over {}, \"{}\" is constant{}", spec.get_label(),
                    format_truncated_list(cohort.get_ids()), result.columns[*column].name,
                    earlier.empty() ? "" : " or follows from " + join_strings(earlier)),
        "remove a covariate that is constant, or that repeats the groups or another covariate");
  }
  return result;
}

bool is_t_test(const GroupSpec& spec, const Cohort& cohort) {
  return make_group_model(spec, cohort).tested_count * spec.effect_component_count *
             cohort.get_component_count() ==
         1;
}

GroupFit fit_group_model(const GroupSpec& spec, const Cohort& cohort, const EffectSource& effects,
                         double coverage, std::span<const double> factors) {
  inference::Model model = make_group_model(spec, cohort);
  // Random-field theory holds for the least-squares t of a slope, which is also what SPM's tables give.
  if (inference::uses_random_fields(spec.threshold.options.correction) && model.group_count == 1)
    model.variance = inference::Variance::equal;
  if (spec.is_mixed(cohort) && model.variance == inference::Variance::spm)
    model.variance = inference::Variance::welch;
  GroupFit fitted;
  inference::Sample sample = inference::load_sample(
      make_participant_maps(effects, spec.effect_component_count, cohort, factors, spec.is_mixed(cohort)),
      model.groups, coverage, fitted.coverage);
  if (sample.mask.empty()) {
    const std::string worst_participants = describe_worst_coverage(fitted.coverage, cohort);
    throw InputError(
        "empty_mask", spec.location,
        fmt::format("{} has no voxel that enough participants cover and that differs between them{}",
                    spec.get_label(),
                    worst_participants.empty() ? "" : "; most are missing in " + worst_participants),
        "check the maps, in which NaN and 0 are missing; exclude participants, or lower group.coverage");
  }
  std::optional<std::vector<double>> weights = std::vector<double>();
  if (model.variance == inference::Variance::spm) weights = inference::estimate_pooled_weights(sample, model);
  if (!weights) {
    throw InputError("noise_estimation_failed", spec.location,
                     fmt::format("{} has no voxel with an effect at p < 0.001, from which `variance: spm` "
                                 "estimates the groups' variances",
                                 spec.get_label()),
                     "set variance: welch");
  }
  fitted.fit = inference::fit_model(std::move(sample), model, *weights);
  return fitted;
}

}  // namespace deltabold::analysis
