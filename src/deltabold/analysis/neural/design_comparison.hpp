#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/neural/roi_series.hpp"
#include "deltabold/analysis/neural/rows.hpp"

namespace deltabold::analysis {

/// The protected exceedance probability from which a design is reported as the best.
inline constexpr double decisive_exceedance = 0.95;

struct DesignComparisonSpec {
  std::string name;
  std::vector<std::string> design_names;
  SourceLocation designs_location;
};

struct DesignComparisonResult {
  std::vector<DesignEvidenceRow> values;
  std::vector<DesignSelectionRow> selection;
};

/// Returns a subject's designs in the order of DesignComparisonSpec::design_names. Called in parallel.
using CandidateDesignSource = std::function<std::vector<design::ParticipantDesign>(std::size_t subject)>;

/// Throws an InputError if the union of the columns of `designs` leaves a run no residual degree of freedom.
void check_joint_design(const DesignComparisonSpec& spec, std::span<const design::ParticipantDesign> designs);

/// Computes each design's log evidence on each ROI's series, and selects among the designs over participants.
DesignComparisonResult compare_designs(const DesignComparisonSpec& spec, const NeuralSample& sample,
                                       const CandidateDesignSource& build_designs,
                                       const RoiSeriesSource& series, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
