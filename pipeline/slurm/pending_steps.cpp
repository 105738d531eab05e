#include "pipeline/slurm/pending_steps.hpp"

#include "deltabold/core/parallel.hpp"
#include "pipeline/first_level/subject_pass.hpp"
#include "pipeline/neural/subject_comparisons.hpp"
#include "pipeline/regressors/regressors.hpp"

namespace deltabold::pipeline {
namespace {

bool has_work(const std::function<void()>& stage) {
  try {
    stage();
    return false;
  } catch (const Outputs::StaleStepError&) {
    return true;
  }
}

}  // namespace

bool has_first_level(const Study& study) {
  return study.config.has_regressors() && study.config.dataset.has_images();
}

PendingSteps find_pending_steps(const Study& study) {
  Outputs outputs(study.config.output, {.is_dry_run = true});
  PendingSteps pending_steps;
  pending_steps.fit = has_work([&] { pending_steps.values = run_fit_stage(study, outputs); });
  if (has_first_level(study)) pending_steps.subjects = study.list_selected_subjects();
  if (pending_steps.fit) {
    pending_steps.values = check_models(study);
    return pending_steps;
  }
  assign_modulator_sds(study, pending_steps.values);
  Progress unused("first level", std::numeric_limits<double>::infinity());
  std::vector<char> stale(study.subjects.size(), 1);
  run_parallel_loop(pending_steps.subjects.size(), [&](std::size_t i) {
    const std::size_t subject = pending_steps.subjects[i];
    // What is wrong with one subject is for that subject's job to report.
    ErrorCollector().try_action([&] {
      stale[subject] = has_work([&] {
        SubjectPass(study, pending_steps.values, subject, unused, list_comparison_steps).run_pass(outputs, 0);
      })
                           ? 1
                           : 0;
    });
  });
  std::erase_if(pending_steps.subjects, [&](std::size_t subject) { return stale[subject] == 0; });
  return pending_steps;
}

std::vector<const Subject*> list_pending_participants(const PendingSteps& pending_steps, const Study& study) {
  std::vector<const Subject*> participants;
  for (const std::size_t i : pending_steps.subjects) {
    if (participants.empty() || participants.back()->label != study.subjects[i].label)
      participants.push_back(&study.subjects[i]);
  }
  return participants;
}

}  // namespace deltabold::pipeline
