#include "deltabold/analysis/first_level/image_pass.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/error.hpp"
#include "deltabold/core/limited_loop.hpp"
#include "deltabold/core/parallel.hpp"

namespace deltabold::analysis {
namespace {

space::Mask intersect_usable_masks(const ImagePass& pass, const ImagePassInputs& inputs) {
  space::Mask fitted_mask = pass.read_mask;
  for (const RunQuality& run : pass.quality) {
    if (!run.mean.empty()) fitted_mask = space::intersect_masks(fitted_mask, run.usable);
  }
  if (!fitted_mask.empty()) return fitted_mask;
  throw InputError("empty_mask", inputs.runs[0].location,
                   fmt::format("no voxel has a usable signal in all runs of {}", inputs.participant_name),
                   "check that the runs are aligned, or list the misaligned run under dataset.exclude");
}

void finish_consumers(const ImagePass& pass, std::span<RunConsumer* const> consumers) {
  std::vector<RunConsumer*> concurrent;
  for (RunConsumer* consumer : consumers) {
    if (consumer->can_finish_concurrently()) {
      concurrent.push_back(consumer);
    } else {
      consumer->finish_pass(pass);
    }
  }
  run_parallel_loop(concurrent.size(), [&](std::size_t i) { concurrent[i]->finish_pass(pass); });
}

}  // namespace

space::Mask run_image_pass(const FirstLevelSpec& spec, ImagePassInputs inputs,
                           std::span<RunConsumer* const> consumers) {
  const std::size_t run_count = inputs.runs.size();
  const bool retains_runs = spec.has_spm_noise();
  ImagePass pass{.read_mask = std::move(inputs.mask),
                 .quality = std::vector<RunQuality>(run_count),
                 .retained_runs = std::vector<PreparedRun>(retains_runs ? run_count : 0),
                 .max_concurrent_runs = inputs.max_concurrent_runs};
  run_limited_parallel_loop(run_count, retains_runs ? run_count : pass.max_concurrent_runs,
                            [&](std::size_t run) {
                              if (!inputs.runs[run].read_voxels) return;
                              PreparedRun data = load_run(spec, inputs.runs[run], pass.read_mask);
                              pass.quality[run] = measure_run_quality(data, pass.read_mask);
                              for (RunConsumer* consumer : consumers) consumer->add_run(run, data, pass);
                              if (retains_runs) pass.retained_runs[run] = std::move(data);
                            });
  pass.fitted_mask = intersect_usable_masks(pass, inputs);
  finish_consumers(pass, consumers);
  return std::move(pass.fitted_mask);
}

bool is_run_omitted(std::span<const design::ParticipantDesign> designs, std::size_t run) {
  return std::ranges::all_of(designs, [run](const design::ParticipantDesign& design) {
    return !design.runs[run].is_used && !design.get_used_runs().empty();
  });
}

}  // namespace deltabold::analysis
