#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/analysis/group/spec.hpp"
#include "pipeline/group/effect_maps.hpp"
#include "pipeline/regressors/effect_scalings.hpp"

namespace deltabold::pipeline {

using analysis::Threshold;

/// One test of one effect.
struct GroupTest {
  std::string name;
  SourceLocation location;
  Effect effect;
  TestConfig config;
  /// True for an effect's default test `mean`, which is skipped if the cohort is too small. For any other
  /// test that is an error.
  bool automatic = false;
  analysis::GroupSpec spec;

  /// "components.R_c (mean)".
  std::string get_label() const { return spec.get_label(); }
  bool has_comparison() const { return spec.selection.has_comparison(); }
  /// The prefix of its files' paths, relative to the output directory.
  std::string get_stem() const {
    return get_design_directory(effect.design) / "group" /
           ("contrast-" + bids::make_file_label(effect.contrast) + "_test-" + bids::make_file_label(name));
  }
};

struct Conjunction {
  std::string name;
  SourceLocation location;
  std::vector<const GroupTest*> components;
  ThresholdConfig threshold;

  std::string get_stem() const { return "conjunctions/" + bids::make_file_label(name); }
};

/// `group.threshold` with `overrides` applied. The small volume has only its name, because its mask needs a
/// grid.
Threshold resolve_threshold(const ThresholdConfig& overrides, const Config& config);

/// The study's tests and conjunctions, and the data behind them.
class GroupTests {
 public:
  /// `output` holds the first level's maps. Without it, tests can be checked but not fitted.
  GroupTests(const Study& study, const ModelValues& values, std::optional<std::filesystem::path> output);
  GroupTests(const GroupTests&) = delete;
  GroupTests& operator=(const GroupTests&) = delete;

  const Study& get_study() const { return study_; }
  const ModelValues& get_values() const { return values_; }
  const std::vector<Effect>& get_effects() const { return effects_; }
  const std::vector<GroupTest>& get_tests() const { return tests_; }
  const std::vector<Conjunction>& get_conjunctions() const { return conjunctions_; }
  /// A test by its name, or an effect's test `mean`.
  const GroupTest& find_test(const std::string& name, const SourceLocation& location) const;

  const EffectMaps& get_maps(const Effect& effect);
  const Cohort& get_cohort(const GroupTest& test);
  /// Throws unless the tests' maps are on one grid.
  void require_one_grid(const Conjunction& conjunction);
  /// The scalings under which a comparison of `effect` must hold, besides the effect as fitted.
  const std::vector<EffectScaling>& get_scalings(const Effect& effect);
  /// The maps of the test's effect, with its scalings if the test is a comparison.
  analysis::EffectSource make_source(const GroupTest& test);
  /// Adds all that the test's fit depends on.
  void update_fingerprint(Fingerprint& fingerprint, const GroupTest& test);

 private:
  void list_tests();
  void list_conjunctions();

  const Study& study_;
  const ModelValues& values_;
  std::optional<std::filesystem::path> output_;
  std::vector<Effect> effects_;
  std::vector<GroupTest> tests_;
  std::vector<Conjunction> conjunctions_;
  std::map<std::string, EffectMaps> maps_;
  std::map<std::string, Cohort> cohorts_;
  /// By effect name.
  std::map<std::string, std::vector<EffectScaling>> scalings_;
};

}  // namespace deltabold::pipeline
