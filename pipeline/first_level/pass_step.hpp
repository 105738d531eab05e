#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "deltabold/analysis/first_level/run_consumer.hpp"
#include "pipeline/regressors/designs.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// A resumable step whose results come from the pass over one subject's images.
struct PassStep {
  StepId id;
  /// Of the step's inputs other than the images, the mask and their settings, which the pass adds.
  Fingerprint inputs;
  /// The number of values per voxel that its consumer retains until the pass ends.
  std::size_t retained_row_count = 0;
  /// Called only if the step is stale. The writer outlives the consumer.
  std::function<std::unique_ptr<analysis::RunConsumer>(StepWriter&)> make_consumer;
};

/// Lists the steps that a later stage adds to a subject's pass. The arguments outlive the steps.
using PassStepFactory =
    std::function<std::vector<PassStep>(const Study&, const Subject&, const SubjectDesigns&)>;

}  // namespace deltabold::pipeline
