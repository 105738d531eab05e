#pragma once

#include <string>
#include <vector>

#include "deltabold/analysis/neural/locked_event.hpp"
#include "deltabold/analysis/neural/roi_series.hpp"
#include "deltabold/analysis/neural/rows.hpp"

namespace deltabold::analysis {

struct TimeCourseSpec {
  std::string name;
  SourceLocation location;
  /// Whether overlapping responses are separated by a finite impulse response fit. If not, they are averaged.
  bool uses_deconvolution = true;
};

struct TimeCourseResult {
  std::vector<TimeCourseValueRow> values;
  std::vector<TimeCourseGroupRow> group;
};

/// LockedEvent::build_locked_design(), but throws an InputError if deconvolution leaves a run no residual
/// degree of freedom.
LockedDesign build_time_course_design(const TimeCourseSpec& spec, const LockedEvent& event,
                                      std::size_t subject);

/// Estimates the response in each ROI at each level and time of `event`.
TimeCourseResult estimate_time_course(const TimeCourseSpec& spec, const LockedEvent& event,
                                      const NeuralSample& sample, const RoiSeriesSource& series,
                                      Diagnostics& diagnostics);

}  // namespace deltabold::analysis
