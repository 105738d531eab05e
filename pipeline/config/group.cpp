#include "pipeline/config/group.hpp"

#include <fmt/core.h>

#include "pipeline/config/config.hpp"

namespace deltabold::pipeline {
namespace {

using inference::Correction;
using inference::Sides;
using inference::Variance;
using inference::Weighting;

template <class T>
void declare_variance(Keys& keys, T& variance, const char* help) {
  keys.add_enum_key("variance", variance,
                    {{"welch", Variance::welch}, {"equal", Variance::equal}, {"spm", Variance::spm}}, help);
}

template <class T>
void declare_weights(Keys& keys, T& weights, const char* help) {
  keys.add_enum_key("weights", weights, {{"equal", Weighting::equal}, {"precision", Weighting::precision}},
                    help);
}

void check_levels(const std::optional<LevelsConfig>& levels, const std::string& key,
                  const SourceLocation& location) {
  const auto* listed = levels ? std::get_if<1>(&*levels) : nullptr;
  if (listed == nullptr || (listed->size() == 1 && listed->front().value.size() >= 2)) return;
  throw InputError("invalid_config", location,
                   fmt::format("{} needs one column, with two or more of its values", key),
                   fmt::format("write {0}: {{column: [a, b]}} for a minus b, or {0}: column", key));
}

}  // namespace

void ThresholdConfig::declare_keys(Keys& keys) {
  keys("height", height, "The one-sided p above which clusters form, for each sign.").set_range(1e-12, 0.25);
  keys.add_enum_key("correction", correction,
                    {{"cluster_permutation", Correction::cluster_permutation},
                     {"cluster_mass", Correction::cluster_mass},
                     {"peak_permutation", Correction::peak_permutation},
                     {"tfce", Correction::tfce},
                     {"cluster_fwe", Correction::cluster_fwe},
                     {"cluster_fdr", Correction::cluster_fdr},
                     {"peak_fwe", Correction::peak_fwe},
                     {"voxel_fdr", Correction::voxel_fdr},
                     {"none", Correction::none}},
                    "What decides significance. The first four permute; the next three use random fields.");
  keys("alpha", alpha, "The corrected error rate, over all tested signs together.").set_range(1e-12, 0.5);
  keys.add_enum_key("sides", sides,
                    {{"both", Sides::both}, {"positive", Sides::positive}, {"negative", Sides::negative}},
                    "The signs to test.");
  keys("extent", extent, "Hides clusters of fewer voxels.").set_range(0, 1e9);
  keys("small_volume", small_volume, "An ROI to search, and correct for, in place of the whole brain.");
}

void CohortConfig::declare_keys(Keys& keys) {
  keys("where", where, "Which participants, or sessions, take part. Default: all.");
  keys("within", within, "Compares each participant's sessions: `{column: [a, b]}` is a minus b.");
  keys("adjust", adjust, "Nuisance covariates. Text is taken as categories.");
}

void CohortConfig::check_constraints() const {
  check_levels(between, "between", get_location("between"));
  check_levels(within, "within", get_location("within"));
}

void TestConfig::declare_keys(Keys& keys) {
  keys("effect", effects, "The contrast to test, as `design.contrast`, or a list to test one by one.")
      .set_required();
  keys("between", between, "Compares groups: `{column: [a, b]}` is a minus b. Three or more get an F test.");
  keys("covariate", covariate, "Tests the slope on this, or with `between` the difference in slopes.");
  CohortConfig::declare_keys(keys);
  declare_variance(keys, variance, "Default: `group.variance`.");
  declare_weights(keys, weights, "Default: `group.weights`.");
  keys("threshold", threshold, "What differs from `group.threshold`.").omit_unless_given();
}

void ConjunctionConfig::declare_keys(Keys& keys) {
  keys("effects", effects, "Contrasts, which stand for their `mean` test, or tests by name.").set_required();
  keys("threshold", threshold, "What differs from `group.threshold`.").omit_unless_given();
}

GroupConfig::GroupConfig() {
  threshold.height = 0.001;
  threshold.correction = Correction::cluster_permutation;
  threshold.alpha = 0.05;
  threshold.sides = Sides::both;
  threshold.extent = 0;
}

void GroupConfig::declare_keys(Keys& keys) {
  keys("tests", tests, "Tests by name, beside the test `mean` that every contrast gets.");
  keys("conjunctions", conjunctions, "By name, lists of effects that must all be present.");
  keys("threshold", threshold, "How maps are thresholded and corrected.");
  declare_variance(keys, variance,
                   "`welch` allows the variance to differ between groups and along a covariate. `equal` "
                   "gives the classical tests. `spm` estimates one ratio of the groups' variances by ReML.");
  declare_weights(
      keys, weights,
      "`precision` weights participants by first-level plus between-participant variance (mixed effects).");
  keys("coverage", coverage,
       "The fraction of each group that must have data at a voxel. Default: 0.8, and 1 for random-field "
       "corrections.")
      .set_range(0.1, 1);
  keys("permutations", permutations, "The most relabellings to try; 0 for none.").set_range(0, 1e6);
  keys("tfce", tfce, "Writes TFCE scores and their p values, whatever the correction.");
  keys("connectivity", connectivity, "The neighbours of a voxel.").set_choices({"6", "18", "26"});
  keys("atlas", atlas, "An image of whole numbers, to label the peaks in cluster tables.");
  keys("atlas_names", atlas_names,
       "A table of its `index` and `name`. Default: the `.tsv` beside it, if any.");
}

void GroupConfig::check_constraints() const {
  check_names(tests);
  check_names(conjunctions);
  if (atlas.empty() && !atlas_names.empty()) {
    throw InputError("invalid_config", get_location("atlas_names"), "group.atlas_names requires group.atlas",
                     "add group.atlas");
  }
}

void GroupConfig::use_spm_defaults() {
  variance = Variance::spm;
  coverage = 1;
  threshold.sides = Sides::positive;
}

}  // namespace deltabold::pipeline
