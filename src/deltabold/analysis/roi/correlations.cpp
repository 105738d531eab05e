#include "deltabold/analysis/roi/correlations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/roi/findings.hpp"

namespace deltabold::analysis {
namespace {

/// One correlation in one ROI.
struct RoiCorrelation {
  const CorrelationInput& correlation;
  const RoiSelection& region;
  RoiSample sample;
  std::vector<std::string> scaling_names;
  std::vector<std::string> ids;
  /// In the order of RoiSample::scaled_values.
  std::vector<roi::Observations> scaled_data;
  /// Of the effect as fitted, with the p values that hold under every scaling.
  roi::Association result;
  std::map<std::string, double> scaled_estimates;
  double p_corrected = not_available;
  std::optional<std::size_t> decisive_index;
};

RoiCorrelation prepare_correlation(const CorrelationInput& correlation, const RoiEffect& effect,
                                   std::span<const EffectScaling> scalings, Diagnostics& diagnostics) {
  const Cohort& cohort = correlation.cohort;
  const RoiSelection& region = effect.roi;
  RoiCorrelation item{correlation, region,
                      make_roi_sample(effect, correlation.spec.selection, cohort, scalings)};
  for (const EffectScaling& scaling : scalings) item.scaling_names.push_back(scaling.name);
  const std::vector<double>& fitted_values = item.sample.scaled_values.front().components.front();
  const auto select_observed = [&](const std::vector<double>& values) {
    std::vector<double> observed;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(fitted_values[i])) observed.push_back(values[i]);
    }
    return observed;
  };
  roi::Observations data{.behaviour = select_observed(cohort.terms.covariate.value().values)};
  data.adjust.reserve(cohort.terms.adjust.size());
  for (const inference::Regressor& covariate : cohort.terms.adjust)
    data.adjust.push_back(select_observed(covariate.values));
  for (const inference::ParticipantValues& values : item.sample.scaled_values)
    item.scaled_data.emplace_back(data).brain = select_observed(values.components.front());

  std::vector<std::string> omitted_ids;
  for (std::size_t i = 0; i < fitted_values.size(); ++i)
    (std::isnan(fitted_values[i]) ? omitted_ids : item.ids).push_back(cohort.participants[i].id);
  if (!omitted_ids.empty() && !item.ids.empty()) {
    diagnostics.add_warning(
        {"participant_omitted",
         {},
         fmt::format("the correlation \"{}\" in \"{}\" leaves out participants whose ROI value is n/a",
                     correlation.spec.name, region.name),
         "",
         omitted_ids});
  }
  return item;
}

void compute_associations(const CorrelationOptions& options, RoiCorrelation& item) {
  std::vector<roi::Association> associations;
  associations.reserve(item.scaled_data.size());
  for (const roi::Observations& data : item.scaled_data)
    associations.push_back(
        roi::compute_association(data, options.permutation_count, options.seed, options.variance));
  item.result = roi::combine_scaling_associations(associations);
  for (std::size_t i = 1; i < associations.size(); ++i)
    item.scaled_estimates[item.scaling_names[i - 1]] = associations[i].pearson.r;
}

void compute_corrected_associations(const CorrelationOptions& options, std::vector<RoiCorrelation>& items) {
  std::vector<double> p(items.size());
  std::vector<std::string> families(items.size());
  run_parallel_loop(items.size(), [&](std::size_t i) {
    compute_associations(options, items[i]);
    p[i] = items[i].sample.is_circular ? not_available : items[i].result.pearson.p;
    families[i] = items[i].correlation.spec.family;
  });
  const std::vector<roi::CorrectedP> corrected = roi::correct_within_families(p, families);
  run_parallel_loop(items.size(), [&](std::size_t i) {
    items[i].p_corrected = corrected[i].p;
    if (std::isnan(corrected[i].p)) return;
    items[i].decisive_index = roi::find_decisive_observation(items[i].scaled_data.front(), items[i].result,
                                                             options.variance, corrected[i].alpha);
  });
}

void warn_of_correlation_result(const RoiCorrelation& item, Diagnostics& diagnostics) {
  const std::string label =
      fmt::format("the correlation \"{}\" in \"{}\"", item.correlation.spec.name, item.region.name);
  // warn_of_selection covers a cluster that does not survive correction.
  if (item.sample.is_circular && !item.sample.is_left_out) {
    diagnostics.add_warning(
        {"circular_analysis", {}, label + " is circular: the ROI was chosen by a test of the same variable"});
  }
  if (std::isnan(item.result.pearson.r) && !item.ids.empty()) {
    diagnostics.add_warning(
        {"undefined_correlation",
         {},
         fmt::format("{} is n/a: {} or the ROI's value does not vary beyond its covariates, or "
                     "too few participants remain",
                     label, item.correlation.cohort.terms.covariate.value().name)});
  }
  // A marginal result often depends on a participant who is no outlier; only the table names those.
  if (item.decisive_index && roi::is_outlier(item.result.influence[*item.decisive_index])) {
    diagnostics.add_warning(
        {"decisive_participant",
         {},
         label + " rests on one participant",
         "check that participant's data and their row of rois/influence.tsv",
         {fmt::format("{} (r = {:.2f}, and {:.2f} without them)", item.ids[*item.decisive_index],
                      item.result.pearson.r, item.result.influence[*item.decisive_index].r_without)}});
  }
}

void append_rows(const RoiCorrelation& item, CorrelationResult& tables) {
  const CorrelationSpec& spec = item.correlation.spec;
  const roi::Association& result = item.result;
  tables.rows.push_back({.name = spec.name,
                         .roi = item.region.name,
                         .n = static_cast<int>(item.ids.size()),
                         .r = result.pearson.r,
                         .ci_low = result.pearson.ci_low,
                         .ci_high = result.pearson.ci_high,
                         .p = result.pearson.p,
                         .p_corrected = item.p_corrected,
                         .rho = result.spearman.r,
                         .p_rho = result.spearman.p,
                         .r_robust = result.robust.r,
                         .p_robust = result.robust.p,
                         .p_perm = result.p_permutation,
                         .is_circular = item.sample.is_circular,
                         .effect = spec.effect_name,
                         .with = item.correlation.cohort.terms.covariate.value().name,
                         .is_left_out = item.sample.is_left_out,
                         .decisive_participant = item.decisive_index ? item.ids[*item.decisive_index] : "n/a",
                         .scaled_estimates = item.scaled_estimates});
  const roi::Observations& data = item.scaled_data.front();
  for (std::size_t i = 0; i < item.ids.size(); ++i) {
    const roi::Influence& influence = result.influence[i];
    tables.influence_rows.push_back({spec.name, item.region.name, item.ids[i], data.brain[i],
                                     data.behaviour[i], influence.r_without, influence.cooks_distance,
                                     influence.brain, influence.behaviour});
  }
}

}  // namespace

void check_correlation_cohort(const CorrelationSpec& spec, const Cohort& cohort) {
  if (cohort.get_component_count() > 1) {
    throw InputError("invalid_config", spec.selection.within.value().location,
                     "within must have 2 levels in a correlation, but has " + join_strings(cohort.levels),
                     "write within: {column: [a, b]}");
  }
  const std::size_t min_count = 3 + cohort.terms.adjust.size();
  if (cohort.participants.size() < min_count) {
    throw InputError(
        "insufficient_data", spec.location,
        fmt::format("the correlation \"{}\" needs at least {} participants, but has {}: {}", spec.name,
                    min_count, cohort.participants.size(), format_truncated_list(cohort.get_ids())),
        "add participants, or check where, with and adjust");
  }
}

CorrelationResult run_correlations(std::span<const CorrelationInput> correlations,
                                   const CorrelationOptions& options, Diagnostics& diagnostics) {
  std::vector<RoiCorrelation> items;
  for (const CorrelationInput& correlation : correlations) {
    for (const Diagnostic& warning : correlation.cohort.warnings) diagnostics.add_warning(warning);
    const std::vector<EffectScaling> scalings =
        select_confounding_scalings(correlation.scalings, correlation.spec.selection, correlation.cohort);
    for (const RoiEffect& effect : correlation.rois)
      items.push_back(prepare_correlation(correlation, effect, scalings, diagnostics));
  }
  compute_corrected_associations(options, items);
  CorrelationResult result;
  for (const RoiCorrelation& item : items) {
    warn_of_correlation_result(item, diagnostics);
    append_rows(item, result);
  }
  return result;
}

}  // namespace deltabold::analysis
