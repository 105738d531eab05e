#pragma once

#include <functional>

#include "pipeline/load/study.hpp"
#include "pipeline/store/outputs.hpp"

// Parallel loops over the selected subjects. A subject is an index into Study::subjects.
namespace deltabold::pipeline {

/// Throws the InputErrors of all subjects together.
void check_each_subject(const Study& study, const std::function<void(std::size_t subject)>& check);

/// Adds each subject's fingerprint to `fingerprint`, in subject order.
void add_each_subject(Fingerprint& fingerprint, const Study& study,
                      const std::function<Fingerprint(std::size_t subject)>& fingerprint_subject);

}  // namespace deltabold::pipeline
