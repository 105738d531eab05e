#pragma once

#include <cstddef>
#include <string>

#include "deltabold/analysis/group/threshold.hpp"

namespace deltabold::analysis {

/// One test of one effect.
struct GroupSpec {
  std::string test_name;
  std::string design_name;
  /// "design.contrast".
  std::string effect_name;
  SourceLocation location;
  bool is_f_contrast = false;
  /// The volumes in a subject's map: for an F contrast, its linearly independent rows.
  std::size_t effect_component_count = 1;
  /// How the cohort is selected.
  CohortSpec selection;
  inference::Variance variance = inference::Variance::welch;
  inference::Weighting weights = inference::Weighting::equal;
  Threshold threshold;

  /// "components.R_c (mean)".
  std::string get_label() const { return effect_name + " (" + test_name + ")"; }
  bool requires_variances() const { return weights == inference::Weighting::precision && !is_f_contrast; }
  /// Whether participants are weighted by precision, which a multivariate test never does.
  bool is_mixed(const Cohort& cohort) const {
    return requires_variances() && cohort.get_component_count() == 1;
  }
};

}  // namespace deltabold::analysis
