#pragma once

#include "pipeline/fit/fit.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// What is not up to date, among the stages that get jobs of their own.
struct PendingSteps {
  bool fit = false;
  /// Of the first level: indices into Study::subjects. Everyone, while the fit is to come.
  std::vector<std::size_t> subjects;
  /// With stand-ins while the fit is to come.
  ModelValues values;
};

/// Fits nothing and writes nothing.
PendingSteps find_pending_steps(const Study& study);

/// One subject for each participant in the backlog, however many sessions they have.
std::vector<const Subject*> list_pending_participants(const PendingSteps& pending_steps, const Study& study);

/// Whether the study has images to fit.
bool has_first_level(const Study& study);

}  // namespace deltabold::pipeline
