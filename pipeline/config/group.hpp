#pragma once

#include "deltabold/inference/choices.hpp"
#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

/// What a test or conjunction leaves out comes from `group.threshold`.
struct ThresholdConfig : Section {
  std::optional<double> height;
  std::optional<inference::Correction> correction;
  std::optional<double> alpha;
  std::optional<inference::Sides> sides;
  std::optional<int> extent;
  std::string small_volume;

  void declare_keys(Keys& keys) override;
};

/// A column, or a column with the levels to compare.
using LevelsConfig = std::variant<std::string, Named<std::vector<std::string>>>;

/// The keys common to tests and correlations, which select participants and their values.
struct CohortConfig : Section {
  expr::Expression where;
  std::optional<LevelsConfig> between;
  std::optional<LevelsConfig> within;
  expr::Expression covariate;
  std::vector<expr::Expression> adjust;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct TestConfig : CohortConfig {
  std::vector<std::string> effects;
  std::optional<inference::Variance> variance;
  std::optional<inference::Weighting> weights;
  ThresholdConfig threshold;

  void declare_keys(Keys& keys) override;
};

struct ConjunctionConfig : Section {
  std::vector<std::string> effects;
  ThresholdConfig threshold;

  void declare_keys(Keys& keys) override;
};

struct GroupConfig : Section {
  GroupConfig();

  Named<TestConfig> tests;
  Named<std::variant<std::vector<std::string>, ConjunctionConfig>> conjunctions;
  ThresholdConfig threshold;
  inference::Variance variance = inference::Variance::welch;
  inference::Weighting weights = inference::Weighting::equal;
  std::optional<double> coverage;
  int permutations = 5000;
  bool tfce = false;
  int connectivity = 18;
  std::filesystem::path atlas;
  std::filesystem::path atlas_names;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
  /// Sets the values of `preset: spm`. The config's keys are read afterwards, and override them.
  void use_spm_defaults();
};

}  // namespace deltabold::pipeline
