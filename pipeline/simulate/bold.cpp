#include "pipeline/simulate/bold.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "deltabold/core/parallel.hpp"
#include "deltabold/design/convolution.hpp"
#include "deltabold/io/distance.hpp"
#include "deltabold/io/nifti.hpp"
#include "deltabold/simulate/bold.hpp"
#include "pipeline/load/confounds.hpp"
#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
namespace sim = deltabold::simulate;

const fs::path derivatives = "derivatives/fmriprep";
constexpr std::string_view space = "_space-MNI152NLin2009cAsym";

/// Until the response to the last trial has passed its peak.
std::size_t compute_scan_count(const Run& run, double tr) {
  constexpr double tail_seconds = 12;
  const double end = run.events.get_numbers("onset").back() + run.events.get_numbers("duration").back();
  return static_cast<std::size_t>((end + tail_seconds) / tr) + 1;
}

std::vector<std::uint32_t> find_response_voxels(const SimulatedResponseConfig& response_config,
                                                const space::Mask& brain) {
  std::vector<std::uint32_t> voxels;
  for (std::uint32_t i = 0; i < brain.size(); ++i) {
    const io::Point at = brain.grid.get_centre(brain.voxels[i]);
    const auto predicate = [&](const std::vector<double>& centre) {
      return io::compute_distance(at, {centre[0], centre[1], centre[2]}) <= response_config.radius;
    };
    if (std::ranges::any_of(response_config.centres, predicate)) voxels.push_back(i);
  }
  if (voxels.empty())
    throw InputError("invalid_config", response_config.get_location("centres"),
                     "the spheres at centres contain no brain voxel",
                     "move them, or give a larger radius or smaller voxels");
  return voxels;
}

/// Trials whose onset or value is n/a, such as missed ones, get no response.
std::vector<double> compute_time_course(const SimulatedResponseConfig& response_config, double size,
                                        const expr::Scope& scope, std::span<const std::size_t> rows,
                                        const design::Sampling& sampling) {
  const std::vector<double> onsets = expr::evaluate_numbers(response_config.onset, scope, rows);
  const std::vector<double> values = expr::evaluate_numbers(response_config.value, scope, rows);
  design::Condition events{.modulators = {{}}};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::isnan(onsets[i]) || std::isnan(values[i])) continue;
    events.onsets.push_back(onsets[i]);
    events.durations.push_back(0);
    events.modulators[0].values.push_back(size * values[i]);
  }
  const Eigen::VectorXd course = design::build_regressors(events, sampling, {}).col(1);
  return {course.begin(), course.end()};
}

io::Table make_confounds_table(const sim::Motion& motion) {
  io::Table table(get_motion_columns());
  const auto round_value = [](double value, double steps) { return std::round(value * steps) / steps; };
  for (const std::array<double, 6>& scan : motion) {
    std::vector<io::Cell> cells;
    for (std::size_t k = 0; k < scan.size(); ++k) cells.emplace_back(round_value(scan[k], k < 3 ? 1e3 : 1e5));
    table.add_row(std::move(cells));
  }
  std::vector<double> displacement = compute_framewise_displacement(table);
  for (double& value : displacement) value = round_value(value, 1e3);
  displacement[0] = not_available;
  table.set_column("framewise_displacement", displacement);
  return table;
}

class BoldWriter {
 public:
  BoldWriter(const BoldConfig& config, std::uint64_t seed, const Study& study)
      : config_(config),
        seed_(seed),
        study_(study),
        values_(check_models(study)),
        phantom_(sim::make_phantom(config.voxel_mm)),
        anatomy_(sim::make_phantom(2)) {
    if (values_.has_placeholders)
      throw InputError("invalid_config", config.get_location("models"),
                       "the models under bold must have no free parameters",
                       "give each model all its parameters");
  }

  void write_run(std::size_t subject_index, std::size_t run_index, Outputs& outputs) const {
    const Subject& subject = study_.subjects[subject_index];
    const Run& run = subject.runs[run_index];
    const design::Sampling sampling{config_.tr, compute_scan_count(run, config_.tr), config_.tr / 2};
    Random random(seed_, "bold " + run.get_stem());
    sim::BoldRun bold{config_.tr, config_.noise, sim::simulate_motion(sampling.scan_count, random)};

    const expr::Scope scope = make_signal_scope(study_, values_, subject_index);
    const std::vector<std::size_t> all = scope.list_all_rows();
    const auto rows =
        std::span(all).subspan(subject.trials.run_starts[run_index], run.events.get_row_count());
    Fingerprint inputs = Fingerprint()
                             .add_text(std::to_string(seed_))
                             .add_settings(config_.get_resolved_node())
                             .add_number(double(sampling.scan_count));
    for (const auto& response_config : config_.responses) {
      const double size =
          response_config.value.size * Random(seed_, "size " + response_config.name + subject.get_id())
                                           .draw_normal(1, response_config.value.variation);
      bold.responses.push_back({find_response_voxels(response_config.value, phantom_.brain),
                                compute_time_course(response_config.value, size, scope, rows, sampling)});
      inputs.add_numbers(bold.responses.back().time_course);
    }

    outputs.run_step(
        {Stage::first_level, run.get_stem(), subject.get_name()}, inputs, [&](StepWriter& writer) {
          const std::string stem = derivatives / get_run_directory(subject, run) / run.get_stem();
          const std::string in_space = stem + std::string(space);
          writer.write_table(stem + "_desc-confounds_timeseries.tsv", make_confounds_table(bold.motion));
          const nlohmann::ordered_json sidecar{{"RepetitionTime", sampling.tr},
                                               {"SliceTimingCorrected", true},
                                               {"StartTime", sampling.start_time}};
          writer.write_text(in_space + "_desc-preproc_bold.json", sidecar.dump(2) + "\n");
          io::write_image(writer.stage_file(in_space + "_desc-brain_mask.nii.gz"), phantom_.brain.grid,
                          phantom_.brain.make_indicator());
          io::ImageWriter image(writer.stage_file(in_space + "_desc-preproc_bold.nii.gz"),
                                phantom_.brain.grid,
                                {.volume_count = sampling.scan_count, .tr = sampling.tr, .int16_step = 1});
          sim::simulate_bold(phantom_, bold, random,
                             [&](std::span<const float> volume) { image.write_volumes(volume); });
          image.close();
        });
  }

  void write_descriptions(Outputs& outputs) const {
    outputs.run_step(
        {Stage::first_level, "descriptions"},
        Fingerprint().add_number(config_.tr).add_text(study_.task).add_text(study_.subjects[0].get_name()),
        [&](StepWriter& writer) {
          writer.write_text(
              fmt::format("task-{}_bold.json", study_.task),
              nlohmann::ordered_json{{"TaskName", study_.task}, {"RepetitionTime", config_.tr}}.dump(2) +
                  "\n");
          const nlohmann::ordered_json description{{"Name", "Simulated BOLD, laid out as fMRIPrep's output"},
                                                   {"BIDSVersion", "1.9.0"},
                                                   {"DatasetType", "derivative"},
                                                   {"GeneratedBy", {{{"Name", "deltabold"}}}}};
          writer.write_text(derivatives / "dataset_description.json", description.dump(2) + "\n");
          // All agents have the same anatomy, so one anatomical image suffices.
          const std::string directory = study_.subjects[0].get_directory_name();
          io::write_image(writer.stage_file(derivatives / directory / "anat" /
                                            fmt::format("{}{}_desc-preproc_T1w.nii.gz", directory, space)),
                          anatomy_.brain.grid, anatomy_.brain.scatter_values(anatomy_.t1, 0));
        });
  }

 private:
  const BoldConfig& config_;
  std::uint64_t seed_;
  const Study& study_;
  ModelValues values_;
  sim::Phantom phantom_;
  sim::Phantom anatomy_;
};

}  // namespace

fs::path get_run_directory(const Subject& subject, const Run& run) {
  const std::string session = bids::get_entity(run.entities, "ses");
  return fs::path(subject.get_directory_name()) / (session.empty() ? "" : "ses-" + session) / "func";
}

void check_bold_size(const BoldConfig& config, const std::vector<Subject>& subjects) {
  // NIfTI-1 counts volumes in 16 bits.
  constexpr std::size_t max_scan_count = 32'767;
  constexpr double max_gigabytes = 200;
  constexpr std::size_t max_sphere_count = 1000;
  std::size_t sphere_count = 0;
  for (const auto& response_config : config.responses)
    sphere_count += std::max<std::size_t>(response_config.value.centres.size(), 1);
  if (sphere_count > max_sphere_count) {
    throw InputError("limit_exceeded", config.get_location("responses"),
                     fmt::format("{} spheres are over the limit of {}", sphere_count, max_sphere_count),
                     "plant fewer responses, or give them fewer centres");
  }
  double total_scan_count = 0;
  for (const Subject& subject : subjects) {
    for (const Run& run : subject.runs) {
      const std::size_t scan_count = compute_scan_count(run, config.tr);
      total_scan_count += static_cast<double>(scan_count);
      if (scan_count <= max_scan_count) continue;
      throw InputError("limit_exceeded", config.get_location("tr"),
                       fmt::format("a run of {} scans is over the limit of {}", scan_count, max_scan_count),
                       "raise bold.tr, or lower task.trials");
    }
  }
  const auto voxel_count = static_cast<double>(sim::make_phantom_grid(config.voxel_mm).size());
  const double gigabytes = total_scan_count * voxel_count * sizeof(std::int16_t) / 1e9;
  if (gigabytes <= max_gigabytes) return;
  throw InputError("limit_exceeded", config.get_location(),
                   fmt::format("the images would hold {:.0f} GB before compression, over the limit of {} GB",
                               gigabytes, max_gigabytes),
                   "raise bold.voxel_mm or bold.tr, or simulate fewer participants, runs or trials");
}

void simulate_bold(const BoldConfig& config, std::uint64_t seed, const Options& options, Outputs& outputs) {
  Config tables;
  tables.dataset.bids = outputs.get_root();
  tables.dataset.sessions = DatasetConfig::Sessions::separate;
  tables.trials = config.trials;
  tables.models = config.models;
  const Study study = load_study(std::move(tables), options, LoadLevel::behaviour);
  const BoldWriter writer(config, seed, study);
  std::vector<std::pair<std::size_t, std::size_t>> runs;
  for (const std::size_t subject : study.list_selected_subjects()) {
    for (std::size_t run = 0; run < study.subjects[subject].runs.size(); ++run)
      runs.emplace_back(subject, run);
  }
  Progress progress("simulating BOLD", double(runs.size()));
  run_parallel_loop(runs.size(), [&](std::size_t i) {
    writer.write_run(runs[i].first, runs[i].second, outputs);
    progress.add_progress();
  });
  writer.write_descriptions(outputs);
}

}  // namespace deltabold::pipeline
