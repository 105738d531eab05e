#include "pipeline/regressors/designs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/design/design_builder.hpp"
#include "pipeline/load/confounds.hpp"
#include "pipeline/load/table_scope.hpp"
#include "pipeline/regressors/events.hpp"
#include "pipeline/regressors/mask.hpp"
#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/regressors/nuisance.hpp"

namespace deltabold::pipeline {
namespace {

using Eigen::MatrixXd;

std::vector<double> read_continuous(const Run& run, const Entry<ContinuousConfig>& entry) {
  const auto file = run.series.find(entry.value.file);
  const bool is_run_series = file != run.series.end();
  if (!is_run_series && run.confound_files.empty()) {
    throw InputError("missing_file", entry.location,
                     fmt::format("{} has no table for \"{}\"", run.get_stem(), entry.name),
                     "name one with the key file");
  }
  const io::Table table = !is_run_series ? ConfoundTables(run).merge_columns(entry.value.value.list_names())
                          : io::starts_with_numbers(file->second)
                              ? read_confounds(file->second, run.motion_format)
                              : io::read_table(file->second);
  require_row_per_scan(table, run);
  const expr::Scope scope = make_table_scope(table);
  std::vector<double> values = expr::evaluate_numbers(entry.value.value, scope);
  const auto gap = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (gap != values.end())
    throw expr::make_row_error(entry.value.value, scope, gap - values.begin(), "is n/a",
                               "fill it, as in if(missing(x), 0, x)");
  return values;
}

analysis::DesignSpec make_design_spec(const Config& config, const DesignLayout& layout,
                                      const ModelValues& values) {
  analysis::DesignSpec spec{
      .name = layout.name,
      .location = layout.config->get_location(),
      .convolution = make_convolution(config.first_level),
      .single_trials = layout.config->single_trials,
      .needs_file_labels =
          std::ranges::count(config.exports, "fsl") + std::ranges::count(config.exports, "afni") > 0};
  for (const EventLayout& event : layout.events) spec.events.push_back(event.make_spec());
  for (const auto& entry : layout.config->continuous)
    spec.continuous.push_back({entry.name, entry.value.convolve});
  for (Effect& effect : list_effects(config)) {
    if (effect.design == layout.name)
      spec.contrasts.push_back({effect.contrast, effect.is_f, std::move(effect.rows)});
  }
  for (const Regressor& regressor : layout.regressors) {
    const auto sd = values.modulator_sds.find(layout.name + "." + regressor.name);
    if (sd != values.modulator_sds.end()) spec.modulator_sds[regressor.name] = sd->second;
  }
  return spec;
}

std::vector<analysis::DesignRun> make_design_runs(const Subject& subject, const DesignLayout& layout,
                                                  const std::vector<RunNuisance>& runs) {
  std::vector<analysis::DesignRun> design_runs;
  design_runs.reserve(runs.size());
  for (const RunNuisance& nuisance : runs) {
    const Run& run = subject.runs[nuisance.run];
    design_runs.push_back({.stem = run.get_stem(),
                           .sampling = {run.tr, run.scan_count, run.start_time},
                           .nuisance = nuisance,
                           .rows = get_run_rows(subject, nuisance.run),
                           .read_continuous = [&run, &layout](std::size_t index) {
                             return read_continuous(run, layout.config->continuous[index]);
                           }});
    for (const std::filesystem::path& image : run.bold)
      design_runs.back().bold.push_back(std::filesystem::absolute(image).lexically_normal());
  }
  return design_runs;
}

Fingerprint& add_matrix(Fingerprint& fingerprint, const MatrixXd& matrix) {
  return fingerprint.add_number(double(matrix.cols()))
      .add_numbers(std::span(matrix.data(), std::size_t(matrix.size())));
}

}  // namespace

design::Convolution make_convolution(const RegressorsConfig& config) {
  return {config.get_basis(),
          config.convolution == RegressorsConfig::Convolution::spm ? config.microtime.resolution : 0};
}

ParticipantDesign build_design(const Study& study, const ModelValues& values, std::size_t subject,
                               const DesignLayout& layout, const std::vector<RunNuisance>& runs) {
  const Subject& subject_data = study.subjects[subject];
  const std::vector<Occurrences> events =
      find_occurrences(layout, subject_data, make_signal_scope(study, values, subject));
  std::vector<const analysis::EventOccurrences*> occurrences(events.size());
  std::ranges::transform(events, occurrences.begin(), [](const Occurrences& event) { return &event; });
  ParticipantDesign design =
      analysis::build_participant_design(make_design_spec(study.config, layout, values), occurrences,
                                         make_design_runs(subject_data, layout, runs));
  if (has_mask(study, subject_data, runs))
    design.load_mask = [&study, &subject_data, runs] { return compute_mask(study, subject_data, runs); };
  design.has_implicit_mask = study.config.first_level.implicit_mask;
  return design;
}

SubjectDesigns build_designs(const Study& study, const ModelValues& values, std::size_t subject) {
  SubjectDesigns result{build_nuisances(study, study.subjects[subject])};
  for (const DesignLayout& layout : make_design_layouts(study.config))
    result.designs.push_back(build_design(study, values, subject, layout, result.runs));
  return result;
}

Fingerprint SubjectDesigns::compute_fingerprint(const ParticipantDesign& design) const {
  Fingerprint result;
  for (const std::string& name : design.columns) result.add_text(name);
  for (const Contrast& contrast : design.contrasts) {
    add_matrix(result.add_text(contrast.name).add_number(double(contrast.is_f)), contrast.weights);
    for (const MatrixXd& weights : contrast.run_weights) add_matrix(result, weights);
  }
  for (const RunNuisance& run : runs) {
    add_matrix(
        add_matrix(result.add_number(double(run.run)).add_number(double(run.dummy_volumes)), run.confounds),
        run.cosines);
    for (const std::string& name : run.names) result.add_text(name);
    for (std::size_t i = 0; i < run.censored.size(); ++i)
      result.add_number(double(run.censored[i])).add_text(run.censored_names[i]);
  }
  for (const RunDesign& run : design.runs) {
    add_matrix(result, run.raw_matrix);
    for (const design::Estimability estimability : run.estimability) result.add_number(double(estimability));
    for (const SingleTrials& trials : run.single_trials)
      add_matrix(add_matrix(result.add_text(trials.event), trials.regressors), trials.amplitude_weights);
    for (const design::Condition& condition : run.conditions) {
      result.add_numbers(condition.onsets)
          .add_numbers(condition.durations)
          .add_number(double(condition.orthogonalise));
      for (const design::Modulator& modulator : condition.modulators) result.add_numbers(modulator.values);
    }
  }
  return result;
}

}  // namespace deltabold::pipeline
