#pragma once

#include <vector>

#include "deltabold/analysis/first_level/design_fit.hpp"
#include "deltabold/analysis/first_level/memory_estimate.hpp"
#include "pipeline/first_level/pass_step.hpp"
#include "pipeline/first_level/voxels.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {

/// One pass over a subject's images, for all steps that are stale: one for each design, and those that
/// `list_other_steps` returns.
class SubjectPass {
 public:
  SubjectPass(const Study& study, const ModelValues& values, std::size_t subject, Progress& progress,
              const PassStepFactory& list_other_steps);

  std::size_t estimate_bytes(std::size_t concurrent_run_count, std::size_t voxel_count) const {
    return memory_.estimate_bytes(concurrent_run_count, voxel_count);
  }
  const SubjectVoxels& get_voxels() const { return voxels_; }

  void run_pass(Outputs& outputs, std::size_t budget_bytes) const;

 private:
  analysis::DesignFitInputs read_fit_inputs() const;
  PassStep make_design_step(const ParticipantDesign& design,
                            const analysis::DesignFitInputs& fit_inputs) const;
  void feed_consumers(std::span<analysis::RunConsumer* const> consumers, std::size_t budget_bytes) const;

  const Study& study_;
  const Subject& subject_;
  Progress& progress_;
  analysis::FirstLevelSpec spec_;
  SubjectDesigns designs_;
  SubjectVoxels voxels_;
  std::vector<PassStep> other_steps_;
  analysis::PassMemory memory_;
};

}  // namespace deltabold::pipeline
