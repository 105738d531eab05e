#include "pipeline/first_level/subject_pass.hpp"

#include <fmt/core.h>

#include "deltabold/analysis/first_level/image_pass.hpp"
#include "pipeline/first_level/design_writer.hpp"
#include "pipeline/first_level/quality.hpp"
#include "pipeline/first_level/spec.hpp"
#include "pipeline/regressors/roi_masks.hpp"
#include "pipeline/regressors/voxel_weights.hpp"

namespace deltabold::pipeline {
namespace {

using Consumers = std::vector<analysis::RunConsumer*>;

/// Calls `work` once, with the consumers of all stale steps. A step is open only within Outputs::run_step(),
/// so each one encloses those after it.
void run_steps_together(std::span<const PassStep> steps, Outputs& outputs,
                        const std::function<void(const Consumers&)>& work, Consumers consumers = {}) {
  if (steps.empty()) return work(consumers);
  const bool was_stale = outputs.run_step(steps[0].id, steps[0].inputs, [&](StepWriter& files) {
    const std::unique_ptr<analysis::RunConsumer> consumer = steps[0].make_consumer(files);
    consumers.push_back(consumer.get());
    run_steps_together(steps.subspan(1), outputs, work, consumers);
  });
  if (!was_stale) run_steps_together(steps.subspan(1), outputs, work, consumers);
}

}  // namespace

SubjectPass::SubjectPass(const Study& study, const ModelValues& values, std::size_t subject,
                         Progress& progress, const PassStepFactory& list_other_steps)
    : study_(study),
      subject_(study.subjects[subject]),
      progress_(progress),
      spec_(make_first_level_spec(study.config.first_level)),
      designs_(build_designs(study, values, subject)),
      voxels_(study, subject_, designs_.runs),
      other_steps_(list_other_steps(study, subject_, designs_)) {
  std::size_t other_row_count = 0;
  for (const PassStep& step : other_steps_) other_row_count += step.retained_row_count;
  memory_ = analysis::estimate_pass_memory(spec_, designs_.designs, other_row_count);
}

analysis::DesignFitInputs SubjectPass::read_fit_inputs() const {
  analysis::DesignFitInputs inputs{
      .participant_name = subject_.get_name(),
      .list_regions = [this](std::size_t run) { return list_roi_masks(study_, voxels_.get_run(run)); },
      .has_intensity_weights = has_intensity_weights(study_.config.first_level)};
  for (const RunNuisance& run : designs_.runs) {
    inputs.motion.push_back(
        analysis::summarise_motion(read_displacement(subject_.runs[run.run]), run.dummy_volumes));
    inputs.first_event_rows.push_back(subject_.trials.run_starts[run.run]);
  }
  return inputs;
}

PassStep SubjectPass::make_design_step(const ParticipantDesign& design,
                                       const analysis::DesignFitInputs& fit_inputs) const {
  const FirstLevelConfig& config = study_.config.first_level;
  PassStep step{{Stage::first_level, design.name, subject_.get_name()}, designs_.compute_fingerprint(design)};
  step.inputs.add_text(describe_effect_units(config));
  for (const std::string& output_name : config.save) step.inputs.add_text(output_name);
  for (const analysis::MotionSummary& motion : fit_inputs.motion)
    step.inputs.add_number(motion.mean).add_number(motion.max);
  for (const RunDesign& run : design.runs) {
    for (const SingleTrials& trials : run.single_trials)
      step.inputs.add_numbers(std::vector<double>(trials.rows.begin(), trials.rows.end()));
  }
  step.make_consumer = [this, &design, &fit_inputs](StepWriter& files) {
    return analysis::make_design_fitter(spec_, design, fit_inputs,
                                        make_design_writer(study_, subject_, design, files));
  };
  return step;
}

void SubjectPass::run_pass(Outputs& outputs, std::size_t budget_bytes) const {
  const std::string voxel_digest =
      voxels_.fingerprint_inputs().add_text(study_.get_stem(subject_)).get_digest();
  const analysis::DesignFitInputs fit_inputs = read_fit_inputs();
  std::vector<PassStep> steps = other_steps_;
  for (const ParticipantDesign& design : designs_.designs)
    steps.push_back(make_design_step(design, fit_inputs));
  for (PassStep& step : steps) step.inputs.add_text(voxel_digest);
  run_steps_together(steps, outputs,
                     [&](const Consumers& consumers) { feed_consumers(consumers, budget_bytes); });
}

void SubjectPass::feed_consumers(std::span<analysis::RunConsumer* const> consumers,
                                 std::size_t budget_bytes) const {
  analysis::ImagePassInputs inputs{subject_.get_name()};
  for (std::size_t run = 0; run < designs_.runs.size(); ++run) {
    inputs.runs.push_back(
        voxels_.make_run_source(run, [this](double scans) { progress_.add_progress(scans); }));
    // Comparisons use all runs, including those that no design uses.
    const bool is_omitted =
        study_.config.comparisons.empty() && analysis::is_run_omitted(designs_.designs, run);
    if (!consumers.empty() && !is_omitted) continue;
    inputs.runs.back().read_voxels = nullptr;
    progress_.skip_work(static_cast<double>(voxels_.get_scan_count(run)));
  }
  if (consumers.empty()) return;
  inputs.mask = voxels_.load_mask();
  const std::size_t voxel_count = inputs.mask.size();
  inputs.max_concurrent_runs = memory_.choose_run_concurrency(voxel_count, budget_bytes);
  if (const std::size_t min_bytes = estimate_bytes(1, voxel_count); min_bytes > budget_bytes) {
    log_info(
        fmt::format("{} needs about {} MB, which is over the memory budget of {} MB; a smaller "
                    "first_level.mask needs less",
                    subject_.get_name(), min_bytes / 1'000'000, budget_bytes / 1'000'000));
  }
  const space::Mask fitted_mask = analysis::run_image_pass(spec_, std::move(inputs), consumers);
  log_detail(fmt::format("{}: {} voxels are fitted, of {} that were read", subject_.get_name(),
                         fitted_mask.size(), voxel_count));
}

}  // namespace deltabold::pipeline
