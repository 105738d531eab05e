#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "deltabold/bids/entities.hpp"
#include "deltabold/export/event_regressors.hpp"
#include "deltabold/export/stats_model.hpp"
#include "deltabold/export/tables.hpp"
#include "deltabold/io/matrix_text.hpp"
#include "deltabold/io/table.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Event = EventRegressor::Event;
using Json = nlohmann::ordered_json;

/// By default nilearn's time grid has about 50 steps a scan, from 24 s before the run.
constexpr double grid_start = -24;

double get_grid_step(const design::Sampling& sampling) {
  const double span = double(sampling.scan_count) * sampling.tr - grid_start;
  return span / std::round(span * 50 / sampling.tr);
}

/// nilearn makes an impulse one step long, and this keeps each event's area.
Event to_nilearn_event(Event event, double step) {
  if (event.duration == 0) return {event.onset, 0, event.height / step};
  event = round_duration(event, step);
  // On the edge of a step, rounding error would decide whether an epoch fills one step more or fewer.
  if (std::abs(std::remainder(event.onset - grid_start, step)) < 1e-7)
    event.onset = round_to_nanosecond(event.onset - 1e-6);
  return event;
}

/// The boxcars that nilearn convolves: it rounds onsets up to its grid, and delays its response by one step.
EventRegressor predict_nilearn_events(EventRegressor regressor, double step) {
  const auto find_step = [step](double time) {
    return std::max(std::ceil((time - grid_start) / step - 1e-7), 0.0);
  };
  for (Event& event : regressor.events) {
    const double first = find_step(event.onset),
                 count = std::max(find_step(event.onset + event.duration) - first, 1.0);
    event = {grid_start + (first + 0.5) * step, count * step, event.height};
  }
  return regressor;
}

/// The fitted regressors whose first column nilearn builds from events.
std::vector<EventRegressor> get_nilearn_regressors(const design::RunDesign& run,
                                                   const design::Convolution& convolution) {
  const double step = get_grid_step(run.sampling);
  const design::Hrf hrf =
      convolution.basis.hrf == design::Hrf::glover ? design::Hrf::glover : design::Hrf::canonical;
  std::vector<EventRegressor> regressors = get_event_regressors(run, convolution, -run.sampling.start_time);
  for (EventRegressor& regressor : regressors) {
    for (Event& event : regressor.events) event = to_nilearn_event(event, step);
  }
  std::erase_if(regressors, [&](const EventRegressor& regressor) {
    return !run.is_fitted(regressor.column) ||
           !reproduces_column(predict_nilearn_events(regressor, step), 0, run, convolution, hrf);
  });
  return regressors;
}

/// Dividing the heights by `scale` gives nilearn's columns the design's units.
io::Table make_events_table(const std::vector<EventRegressor>& regressors,
                            const std::vector<std::string>& names, double scale) {
  std::vector<std::pair<Event, Index>> rows;
  for (const EventRegressor& regressor : regressors) {
    for (const Event& event : regressor.events) rows.emplace_back(event, regressor.column);
  }
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.onset; });
  io::Table table({"onset", "duration", "trial_type", "modulation"});
  for (const auto& [event, column] : rows)
    table.add_row({event.onset, event.duration, names[column], event.height / scale});
  return table;
}

/// Where a run's redundant columns are omitted, those that took up their effect get another name, so that
/// no contrast by name finds them.
std::vector<std::string> get_run_names(std::vector<std::string> names, const design::RunDesign& run) {
  bool has_omitted_column = false;
  for (Index column = 0; column < run.matrix.cols(); ++column)
    has_omitted_column |= !run.is_fitted(column) && !run.matrix.col(column).isZero(0);
  for (const Index column : run.fitted_columns) {
    if (has_omitted_column && run.estimability[column] == design::Estimability::confounded)
      names[column] += "_confounded";
  }
  return names;
}

/// A run's tables of time series, read as one.
struct RunTables {
  std::vector<std::string> files;
  design::NamedColumns all;
  /// The design's column for each of the leading columns.
  std::vector<Index> columns;
};

/// The events and the convolved table hold the same regressors, and the confounds table all other columns.
RunTables add_run_files(const design::ParticipantDesign& design, const design::RunDesign& run, Files& files) {
  const std::vector<std::string> names = get_run_names(design.columns, run);
  const std::vector<EventRegressor> regressors = get_nilearn_regressors(run, design.convolution);
  files.push_back(
      {run.stem + "_desc-modulated_events.tsv",
       io::to_tsv(make_events_table(regressors, names, design::get_unit_area_scale(design.convolution)))});
  RunTables tables{.columns = run.fitted_columns};
  std::stable_partition(tables.columns.begin(), tables.columns.end(), [&](Index column) {
    return std::ranges::count(regressors, column, &EventRegressor::column) > 0;
  });
  design::NamedColumns& all = tables.all = get_design_columns(design, run, tables.columns);
  std::ranges::transform(tables.columns, all.names.begin(), [&](Index column) { return names[column]; });
  const Index event_count = std::ssize(regressors);
  files.push_back(
      make_timing_file(run, -run.sampling.start_time,
                       "nilearn samples its model at the start of each TR: leave slice_time_ref at 0.",
                       {all.names.begin() + event_count, all.names.end()}));
  all.append_columns(get_nuisance_columns(run, Drift::included));

  const auto add_table = [&](const char* description, Index first, Index end) {
    if (first == end) return;
    files.push_back({run.stem + "_desc-" + description + "_timeseries.tsv",
                     io::to_tsv({all.names.begin() + first, all.names.begin() + end},
                                all.values.middleCols(first, end - first))});
    tables.files.push_back(files.back().name);
  };
  add_table("convolved", 0, event_count);
  add_table("confounds", event_count, std::ssize(all.names));
  return tables;
}

/// For each used run, the weights of each row on the leading columns of its tables.
Json describe_contrast(const design::Contrast& contrast,
                       const std::map<std::size_t, RunTables>& tables_by_run) {
  Json weights = Json::array();
  for (const auto& [run, tables] : tables_by_run) {
    const Eigen::MatrixXd rows = contrast.get_mean_weights(run)(Eigen::all, tables.columns);
    Json& run_weights = weights.emplace_back(Json::array());
    for (const auto& row : rows.rowwise()) run_weights.push_back(std::vector<double>(row.begin(), row.end()));
  }
  return {{"Name", contrast.name},
          {"Label", bids::make_file_label(contrast.name)},
          {"Test", contrast.is_f ? "F" : "t"},
          {"Weights", weights}};
}

constexpr std::string_view script = R"(#!/usr/bin/env python3
"""A first-level nilearn analysis, written by deltabold. The JSON file of the same name describes the model.

BOLD files given as arguments, one per run, replace those in that file. Results go beside this script.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import mean_scaling, run_glm
from nilearn.image import concat_imgs
from nilearn.maskers import NiftiMasker
from scipy.linalg import block_diag

script = Path(__file__).resolve()
directory = script.parent
model = json.loads(script.with_suffix(".json").read_text(encoding="utf-8"))
images = [[Path(path)] for path in sys.argv[1:]] or [[directory / path for path in run["Bold"]] for run in model["Runs"]]
if len(images) != len(model["Runs"]) or not all(images):
    sys.exit(f"expected a BOLD file for each of: {', '.join(run['Stem'] for run in model['Runs'])}")

masker = NiftiMasker(
    mask_img=directory / model["Mask"] if model["Mask"] else None,
    mask_strategy="epi",
    smoothing_fwhm=model["SmoothingFWHM"] or None,
)
series, matrices = [], []
for run, files in zip(model["Runs"], images):
    image = files[0] if len(files) == 1 else concat_imgs(files)
    values = masker.transform(image) if series else masker.fit_transform(image)
    series.append(mean_scaling(values)[0])
    tables = [pd.read_csv(directory / name, sep="\t").to_numpy(dtype=float) for name in run["Tables"]]
    matrices.append(np.column_stack([*tables, np.ones(len(values))]))

# One model for all runs, so that each row of an F test can be a mean over its own runs.
labels, estimates = run_glm(np.vstack(series), block_diag(*matrices), noise_model=model["NoiseModel"])
for contrast in model["Contrasts"]:
    blocks = [np.array(rows, dtype=float) for rows in contrast["Weights"]]
    weights = np.hstack([np.pad(b, ((0, 0), (0, m.shape[1] - b.shape[1]))) for b, m in zip(blocks, matrices)])
    test = contrast["Test"]
    result = compute_contrast(labels, estimates, weights if test == "F" else weights[0], test)
    maps = {test: result.stat(), "z": result.z_score()}
    if test == "t":
        maps |= {"effect": result.effect_size(), "variance": result.effect_variance()}
    for statistic, values in maps.items():
        name = f"{model['Stem']}_contrast-{contrast['Label']}_stat-{statistic}_desc-nilearn_statmap.nii.gz"
        masker.inverse_transform(np.ravel(values)).to_filename(directory / name)
)";

}  // namespace

Files make_nilearn_files(const design::ParticipantDesign& design, const Settings& settings) {
  Files files{make_contrast_table(design, settings, Numbering::by_contrast)};
  Json model{{"Stem", settings.stem},
             {"Mask", settings.mask_file},
             {"SmoothingFWHM", settings.smoothing},
             {"NoiseModel", settings.spm_noise == "none" ? "ols" : "ar1"},
             {"Runs", Json::array()},
             {"Contrasts", Json::array()}};
  std::vector<design::NamedColumns> columns_by_run;
  std::map<std::size_t, RunTables> tables_by_run;
  for (const std::size_t index : design.get_used_runs()) {
    const design::RunDesign& run = design.runs[index];
    Json bold = Json::array();
    for (const std::filesystem::path& image : run.bold)
      bold.push_back(std::filesystem::proximate(image, settings.output_directory).string());
    const RunTables& tables = tables_by_run[index] = add_run_files(design, run, files);
    columns_by_run.push_back(tables.all);
    model["Runs"].push_back({{"Stem", run.stem}, {"Bold", bold}, {"Tables", tables.files}});
  }
  if (tables_by_run.empty()) return files;
  for (const design::Contrast& contrast : design.contrasts) {
    if (contrast.is_estimable()) model["Contrasts"].push_back(describe_contrast(contrast, tables_by_run));
  }
  files.push_back(
      {settings.stem + "_nilearn.json", model.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"});
  files.push_back({settings.stem + "_nilearn.py", std::string(script), true});
  add_stats_model(design, settings, std::move(columns_by_run), files);
  return files;
}

}  // namespace deltabold::exports
