#pragma once

#include "pipeline/slurm/pending_steps.hpp"

namespace deltabold::pipeline {

/// What a job asks for. The estimates are generous: too little costs the whole job, too much only a wait.
struct Resources {
  double bytes = 0;
  double seconds = 0;
};

struct StudyResources {
  Resources fit;
  /// For the largest participant in the backlog, all sessions together.
  Resources participant;
  Resources group;
};

/// From the images' headers and one participant's mask.
StudyResources estimate_resources(const Study& study, const PendingSteps& pending_steps, int threads);

}  // namespace deltabold::pipeline
