#pragma once

#include <memory>

#include "deltabold/analysis/design/mask.hpp"
#include "deltabold/analysis/first_level/design_sink.hpp"
#include "deltabold/analysis/first_level/run_consumer.hpp"
#include "deltabold/analysis/first_level/spec.hpp"

namespace deltabold::analysis {

/// What a participant's result tables need besides the design and the images.
struct DesignFitInputs {
  std::string participant_name;
  /// By run.
  std::vector<MotionSummary> motion;
  /// By run: the index of its first row among the participant's events.
  std::vector<std::size_t> first_event_rows;
  /// Returns the regions in which a run's single-trial estimates are averaged. May be empty.
  std::function<std::vector<NamedMask>(std::size_t run)> list_regions;
  /// Whether those averages weight each voxel by its mean intensity.
  bool has_intensity_weights = false;
};

/// The voxelwise first level of one design, as a consumer of run_image_pass(). `spec`, `design` and `inputs`
/// must outlive it. It throws an InputError if SPM's noise model cannot be estimated.
std::unique_ptr<RunConsumer> make_design_fitter(const FirstLevelSpec& spec,
                                                const design::ParticipantDesign& design,
                                                const DesignFitInputs& inputs,
                                                std::shared_ptr<DesignSink> sink);

}  // namespace deltabold::analysis
