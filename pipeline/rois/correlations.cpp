#include "pipeline/rois/correlations.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace deltabold::pipeline {
namespace {

CorrelationPlan plan_correlation(const Entry<CorrelationConfig>& entry, GroupTests& tests,
                                 const Regions& regions) {
  const CorrelationConfig& config = entry.value;
  CorrelationPlan planned{entry,
                          find_effect(tests.get_effects(), config.effect, config.get_location("effect"))};
  planned.spec = {entry.name, entry.location, planned.effect.get_name(), config.family,
                  make_cohort_spec(config, fmt::format("the correlation \"{}\"", entry.name),
                                   tests.get_study().has_separate_sessions())};
  if (planned.effect.is_f) {
    throw InputError("invalid_config", config.get_location("effect"),
                     fmt::format("{} is an F contrast, which has no single value", planned.effect.get_name()),
                     "name a t contrast");
  }
  for (const std::string& name :
       config.rois.empty() ? list_entry_names(tests.get_study().config.rois) : config.rois) {
    for (const Region* region : regions.find_regions(name, config.get_location("rois"))) {
      if (std::ranges::count(planned.regions, region) == 0) planned.regions.push_back(region);
    }
  }
  if (planned.regions.empty())
    throw InputError("invalid_config", entry.location,
                     "a correlation requires at least 1 ROI, but rois is empty", "define one under rois");
  if (uses_placeholders(config, tests.get_values())) {
    check_columns(tests.get_study(), tests.get_values(), config);
    return planned;
  }
  const EffectMaps& maps = tests.get_maps(planned.effect);
  planned.cohort = select_cohort(tests.get_study(), tests.get_values(), config, planned.spec.selection.label,
                                 [&](std::size_t subject) { return maps.has_subject(subject); });
  analysis::check_correlation_cohort(planned.spec, planned.cohort);
  return planned;
}

}  // namespace

std::vector<CorrelationPlan> plan_correlations(GroupTests& tests, const Regions& regions) {
  std::vector<CorrelationPlan> planned;
  ErrorCollector errors;
  for (const auto& entry : tests.get_study().config.correlations)
    errors.try_action([&] { planned.push_back(plan_correlation(entry, tests, regions)); });
  errors.throw_errors();
  return planned;
}

}  // namespace deltabold::pipeline
