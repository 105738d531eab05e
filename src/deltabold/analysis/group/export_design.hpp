#pragma once

#include "deltabold/analysis/group/spec.hpp"
#include "deltabold/export/group.hpp"

namespace deltabold::analysis {

/// The test's design matrix and permutation settings, for another package. The caller sets the stem, the
/// directory and the participants' maps. Throws as make_group_model does.
exports::GroupDesign make_export_design(const GroupSpec& spec, const Cohort& cohort);

}  // namespace deltabold::analysis
