#pragma once

#include <span>
#include <string>

#include "deltabold/analysis/first_level/run_consumer.hpp"
#include "deltabold/analysis/first_level/run_source.hpp"

namespace deltabold::analysis {

struct ImagePassInputs {
  /// For error messages.
  std::string participant_name;
  std::vector<RunSource> runs;
  space::Mask mask;
  std::size_t max_concurrent_runs = 1;
};

/// Reads each run once and passes it to all `consumers`, in their order. Returns the voxels that are usable
/// in all runs, and throws an InputError if there are none.
space::Mask run_image_pass(const FirstLevelSpec& spec, ImagePassInputs inputs,
                           std::span<RunConsumer* const> consumers);

/// Whether every design omits the run in favour of other runs, so that its images must not reduce the mask.
bool is_run_omitted(std::span<const design::ParticipantDesign> designs, std::size_t run);

}  // namespace deltabold::analysis
