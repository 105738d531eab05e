#pragma once

#include <optional>
#include <span>
#include <string>

#include "deltabold/analysis/group/effect_source.hpp"
#include "deltabold/analysis/group/spec.hpp"
#include "deltabold/inference/fit.hpp"

namespace deltabold::analysis {

inline constexpr std::size_t min_group_size = 3;

/// "needs at least 3 participants, but has 2: ...", or nothing if `cohort` is large enough for the test.
std::optional<std::string> describe_insufficient_sample(const GroupSpec& spec, const Cohort& cohort);

/// Throws an InputError if `cohort` is too small or the model is rank deficient.
inference::Model make_group_model(const GroupSpec& spec, const Cohort& cohort);

/// Whether the statistic is t, and not F. Throws as make_group_model does.
bool is_t_test(const GroupSpec& spec, const Cohort& cohort);

struct GroupFit {
  inference::Fit fit;
  inference::Coverage coverage;
};

/// Fits the voxels that the fraction `coverage` of each group has. `factors` are those of a scaling, or empty
/// for the effect as fitted.
GroupFit fit_group_model(const GroupSpec& spec, const Cohort& cohort, const EffectSource& effects,
                         double coverage, std::span<const double> factors = {});

}  // namespace deltabold::analysis
