#pragma once

#include <functional>
#include <span>
#include <vector>

#include "deltabold/analysis/fit/model_spec.hpp"
#include "deltabold/learning/fit.hpp"

namespace deltabold::analysis {

/// Called at the start of each fit. Returns the callback that any thread calls when a participant is fitted.
using FitProgressFactory = std::function<std::function<void()>(std::size_t participant_count)>;

struct SubjectFits {
  std::vector<std::size_t> subjects;
  /// In the order of `subjects`.
  std::vector<learning::SessionFit> fits;
  std::vector<learning::Hyperparameter> population;
  bool converged = true;
};

/// Fits the subjects at `indices` together. Computes intervals only if `needs_intervals` and
/// `spec.has_intervals`. Throws an InputError that lists the subjects without a finite likelihood.
SubjectFits fit_subjects(const ModelSpec& spec, std::span<const SubjectId> subjects,
                         const std::vector<std::size_t>& indices, bool needs_intervals,
                         const FitProgressFactory& start_progress = {});

}  // namespace deltabold::analysis
