#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// A study without the subjects and runs that have faults, so that the rest can still be checked.
struct PartialStudy {
  Study study;
  /// If there are any, the study must not be analysed, and may have no selected subject.
  std::optional<InputError> errors;
};

/// As load_study(), but throws only if nothing is left to check.
PartialStudy load_partial_study(Config config, Options options, LoadLevel load_level);

}  // namespace deltabold::pipeline
