#pragma once

#include <string>
#include <vector>

#include "deltabold/design/participant_design.hpp"
#include "pipeline/fit/fit.hpp"
#include "pipeline/load/study.hpp"
#include "pipeline/regressors/effects.hpp"

namespace deltabold::pipeline {

struct DesignLayout;

using design::Contrast;
using design::ParticipantDesign;
using design::RunDesign;
using design::RunNuisance;
using design::SingleTrials;

struct SubjectDesigns {
  /// The runs that are not excluded.
  std::vector<RunNuisance> runs;
  /// Those with events, in the config's order.
  std::vector<ParticipantDesign> designs;

  /// Of the nuisance and one design: its matrices, events, names and contrasts.
  Fingerprint compute_fingerprint(const ParticipantDesign& design) const;
};

design::Convolution make_convolution(const RegressorsConfig& config);

/// One design, for those runs. Its `load_mask` refers to `study`.
ParticipantDesign build_design(const Study& study, const ModelValues& values, std::size_t subject,
                               const DesignLayout& layout, const std::vector<RunNuisance>& runs);

/// Quick enough to call again in each stage that needs it.
SubjectDesigns build_designs(const Study& study, const ModelValues& values, std::size_t subject);

}  // namespace deltabold::pipeline
