#include "pipeline/group/tests.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace deltabold::pipeline {
namespace {

GroupTest make_test(const Study& study, const std::string& name, const SourceLocation& location,
                    const Effect& effect, const TestConfig& config, bool is_automatic) {
  const GroupConfig& group = study.config.group;
  analysis::GroupSpec spec{.test_name = name,
                           .design_name = effect.design,
                           .effect_name = effect.get_name(),
                           .location = location,
                           .is_f_contrast = effect.is_f,
                           .effect_component_count = count_independent_rows(effect),
                           .variance = config.variance.value_or(group.variance),
                           .weights = config.weights.value_or(group.weights),
                           .threshold = resolve_threshold(config.threshold, study.config)};
  spec.selection = make_cohort_spec(config, spec.get_label(), study.has_separate_sessions());
  return {name, location, effect, config, is_automatic, std::move(spec)};
}

}  // namespace

Threshold resolve_threshold(const ThresholdConfig& overrides, const Config& config) {
  const GroupConfig& group = config.group;
  const auto get_setting = [&](auto key) {
    return (overrides.*key ? overrides.*key : group.threshold.*key).value();
  };
  const inference::Correction correction = get_setting(&ThresholdConfig::correction);
  const ThresholdConfig& with_volume = overrides.small_volume.empty() ? group.threshold : overrides;
  return {{.height = get_setting(&ThresholdConfig::height),
           .correction = correction,
           .alpha = get_setting(&ThresholdConfig::alpha),
           .sides = get_setting(&ThresholdConfig::sides),
           .extent = static_cast<std::size_t>(get_setting(&ThresholdConfig::extent)),
           .permutations = static_cast<std::size_t>(group.permutations),
           .tfce = group.tfce || correction == inference::Correction::tfce,
           .connectivity = group.connectivity,
           .seed = config.seed},
          group.coverage.value_or(analysis::get_default_coverage(correction)),
          with_volume.small_volume,
          with_volume.get_location("small_volume")};
}

GroupTests::GroupTests(const Study& study, const ModelValues& values,
                       std::optional<std::filesystem::path> output)
    : study_(study), values_(values), output_(std::move(output)), effects_(list_effects(study.config)) {
  list_tests();
  list_conjunctions();
}

void GroupTests::list_tests() {
  for (const Effect& effect : effects_)
    tests_.push_back(make_test(study_, "mean", study_.config.get_location("designs"), effect, {}, true));
  ErrorCollector errors;
  for (const Entry<TestConfig>& entry : study_.config.group.tests) {
    for (const std::string& name : entry.value.effects) {
      errors.try_action([&] {
        GroupTest test =
            make_test(study_, entry.name, entry.location,
                      find_effect(effects_, name, entry.value.get_location("effect")), entry.value, false);
        const bool is_named_mean = bids::make_file_label(test.name) == "mean";
        if (is_named_mean && (test.has_comparison() || test.name != "mean")) {
          throw InputError("invalid_config", entry.location,
                           "the name \"mean\" is reserved for one-sample tests", "rename this test");
        }
        std::erase_if(tests_, [&](const GroupTest& other) { return other.get_label() == test.get_label(); });
        tests_.push_back(std::move(test));
      });
    }
  }
  errors.throw_errors();
}

void GroupTests::list_conjunctions() {
  ErrorCollector errors;
  for (const auto& entry : study_.config.group.conjunctions) {
    const auto* full = std::get_if<ConjunctionConfig>(&entry.value);
    Conjunction conjunction{
        entry.name, entry.location, {}, full != nullptr ? full->threshold : ThresholdConfig()};
    errors.try_action([&] {
      for (const std::string& name : full != nullptr ? full->effects : std::get<0>(entry.value)) {
        const GroupTest* test = &find_test(name, entry.location);
        if (std::ranges::count(conjunction.components, test) == 0) conjunction.components.push_back(test);
      }
      if (conjunction.components.size() < 2) {
        throw InputError("invalid_config", entry.location,
                         "a conjunction needs two or more different effects",
                         "list them: [design.a, design.b]");
      }
    });
    conjunctions_.push_back(std::move(conjunction));
  }
  errors.throw_errors();
}

const GroupTest& GroupTests::find_test(const std::string& name, const SourceLocation& location) const {
  const auto named = std::ranges::count(tests_, name, &GroupTest::name);
  if (named == 1) return *std::ranges::find(tests_, name, &GroupTest::name);
  if (named > 1) {
    throw InputError("ambiguous_name", location,
                     fmt::format("the test \"{}\" is ambiguous: it has several effects", name),
                     "name a test of one effect");
  }
  const std::string effect = find_effect(effects_, name, location).get_name();
  return *std::ranges::find_if(
      tests_, [&](const GroupTest& test) { return test.name == "mean" && test.effect.get_name() == effect; });
}

const EffectMaps& GroupTests::get_maps(const Effect& effect) {
  return maps_.try_emplace(effect.get_name(), study_, effect, output_).first->second;
}

const Cohort& GroupTests::get_cohort(const GroupTest& test) {
  if (const auto known = cohorts_.find(test.get_label()); known != cohorts_.end()) return known->second;
  const EffectMaps& effect_maps = get_maps(test.effect);
  Cohort selected = select_cohort(study_, values_, test.config, test.get_label(),
                                  [&](std::size_t subject) { return effect_maps.has_subject(subject); });
  return cohorts_[test.get_label()] = std::move(selected);
}

void GroupTests::require_one_grid(const Conjunction& conjunction) {
  const Effect& first = conjunction.components.front()->effect;
  for (const GroupTest* test : conjunction.components) {
    const std::optional<io::Grid>& grid = get_maps(test->effect).get_grid();
    const std::optional<io::Grid>& expected = get_maps(first).get_grid();
    if (grid && expected)
      io::require_same_grid(*grid, "the maps of " + test->effect.get_name(), *expected,
                            "the maps of " + first.get_name());
  }
}

const std::vector<EffectScaling>& GroupTests::get_scalings(const Effect& effect) {
  if (!scalings_.contains(effect.get_name()))
    scalings_[effect.get_name()] = list_alternative_scalings(study_, values_, effect);
  return scalings_[effect.get_name()];
}

analysis::EffectSource GroupTests::make_source(const GroupTest& test) {
  analysis::EffectSource source = get_maps(test.effect).make_source();
  if (test.has_comparison()) source.scalings = get_scalings(test.effect);
  return source;
}

void GroupTests::update_fingerprint(Fingerprint& fingerprint, const GroupTest& test) {
  const Cohort& cohort = get_cohort(test);
  fingerprint.add_text(test.get_label()).add_number(static_cast<double>(test.spec.variance));
  pipeline::update_fingerprint(fingerprint, cohort);
  get_maps(test.effect).update_fingerprint(fingerprint);
  if (test.spec.is_mixed(cohort)) get_maps(test.effect).add_variances_to(fingerprint);
  for (const EffectScaling& scaling :
       analysis::select_confounding_scalings(make_source(test).scalings, test.spec.selection, cohort))
    fingerprint.add_text(scaling.name).add_numbers(scaling.factors);
}

}  // namespace deltabold::pipeline
