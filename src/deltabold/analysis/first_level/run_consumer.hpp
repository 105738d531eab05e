#pragma once

#include <vector>

#include "deltabold/analysis/first_level/run_quality.hpp"

namespace deltabold::analysis {

/// The state of one pass over a participant's images.
struct ImagePass {
  /// The voxels that are read. A run's series has a column for each.
  space::Mask read_mask;
  /// The subset that is usable in all runs. Set once all runs are read.
  space::Mask fitted_mask;
  /// By run. An entry is set before its run is passed to the consumers.
  std::vector<RunQuality> quality;
  /// By run under SPM's noise models, which keep all runs in memory; otherwise empty.
  std::vector<glm::PreparedRun> retained_runs;
  /// The number of runs that may be fitted concurrently within the memory budget.
  std::size_t max_concurrent_runs = 1;
};

/// An analysis that receives each run during the pass over a participant's images.
class RunConsumer {
 public:
  virtual ~RunConsumer() = default;

  /// Called concurrently for different runs. `data` is valid only during the call.
  virtual void add_run(std::size_t run, const glm::PreparedRun& data, const ImagePass& pass) = 0;
  /// Called once, after all runs.
  virtual void finish_pass(const ImagePass& pass) = 0;
  /// Whether `finish_pass` needs little enough memory to run concurrently with that of other consumers.
  virtual bool can_finish_concurrently() const { return false; }
};

}  // namespace deltabold::analysis
