#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/shell.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/design/estimability.hpp"
#include "deltabold/export/event_regressors.hpp"
#include "deltabold/export/tables.hpp"
#include "deltabold/io/matrix_text.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Event = EventRegressor::Event;
using Runs = std::vector<const design::RunDesign*>;

/// The options that give 3dDeconvolve one column, before and after the stimulus number.
struct Stimulus {
  std::string option;
  std::string arguments;
};

/// A line per run. The * keeps a run with one event, or none, from being read as global times.
std::string format_times(const std::vector<EventRegressor>& runs, bool has_heights, bool has_durations) {
  std::string text;
  for (const EventRegressor& run : runs) {
    for (const Event& event : run.events) {
      text += format_number(event.onset) + (has_heights ? "*" + format_number(event.height) : "") +
              (has_durations ? ":" + format_number(event.duration) : "") + " ";
    }
    if (run.events.size() < 2) text += run.events.empty() ? "* * " : "* ";
    text.back() = '\n';
  }
  return text;
}

/// The peak of the response to one event, in the design's units.
double compute_peak_response(double duration, const design::Convolution& convolution) {
  constexpr double step = 0.05;
  const design::Sampling sampling{step, static_cast<std::size_t>((std::min(duration, 32.0) + 32) / step)};
  return design::build_regressors({"", {0}, {duration}}, sampling, {}).maxCoeff() *
         design::get_unit_area_scale({}) / design::get_unit_area_scale(convolution);
}

/// AFNI drops the events that begin outside the run's scans.
bool is_reproduced(EventRegressor regressor, const design::RunDesign& run,
                   const design::Convolution& convolution) {
  const double last_time = double(run.sampling.scan_count - 1) * run.sampling.tr;
  std::erase_if(regressor.events,
                [&](const Event& event) { return event.onset < 0 || event.onset > last_time; });
  return reproduces_column(regressor, 0, run, convolution);
}

/// Adds a regressor's timing file. Returns its stimulus if SPMG1, which takes one duration for all events,
/// gives its column in every run.
Stimulus add_timing_file(const std::vector<EventRegressor>& by_run, const Runs& runs,
                         const design::Convolution& convolution, const Settings& settings, Files& files) {
  std::set<double> durations;
  for (const EventRegressor& run : by_run) {
    for (const Event& event : run.events) durations.insert(event.duration);
  }
  const bool has_heights = by_run[0].is_modulator,
             has_amplitude_or_duration = has_heights || durations.size() > 1;
  const std::string file =
      fmt::format("{}_desc-{}_{}.1D", settings.stem, bids::make_file_label(by_run[0].name),
                  has_amplitude_or_duration ? "timesAM1" : "times");
  files.push_back({file, format_times(by_run, has_heights, durations.size() > 1)});
  if (durations.size() != 1) return {};
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (!is_reproduced(by_run[run], *runs[run], convolution)) return {};
  }
  const double duration = *durations.begin();
  return {fmt::format("-basis_normall {:.6g} {}", compute_peak_response(duration, convolution),
                      has_amplitude_or_duration ? "-stim_times_AM1" : "-stim_times"),
          fmt::format("{} '{}'", quote_shell_word(file),
                      duration == 0 ? "SPMG1" : fmt::format("SPMG1({})", duration))};
}

/// AFNI gives a regressor one beta for all runs, so a column is redundant only if it is so in all together.
std::vector<Index> find_fitted_columns(const Runs& runs) {
  const Index count = runs[0]->matrix.cols();
  MatrixXd information = MatrixXd::Zero(count, count);
  for (const design::RunDesign* run : runs) information += run->information;
  std::vector<Index> columns = design::find_independent_columns(information);
  std::erase_if(columns, [&](Index column) {
    double squares = 0;
    for (const design::RunDesign* run : runs) squares += run->matrix.col(column).squaredNorm();
    return information(column, column) <= 1e-10 * squares;
  });
  return columns;
}

/// A stimulus for each of `columns`.
std::vector<Stimulus> add_stimulus_files(const design::ParticipantDesign& design, const Runs& runs,
                                         const std::vector<Index>& columns, const Settings& settings,
                                         Files& files) {
  std::vector<std::vector<EventRegressor>> by_regressor;
  for (const design::RunDesign* run : runs) {
    std::vector<EventRegressor> regressors =
        get_event_regressors(*run, design.convolution, -run->sampling.start_time);
    by_regressor.resize(regressors.size());
    for (std::size_t i = 0; i < regressors.size(); ++i) by_regressor[i].push_back(std::move(regressors[i]));
  }
  std::vector<Stimulus> by_column(design.columns.size()), stimuli;
  for (const std::vector<EventRegressor>& by_run : by_regressor)
    by_column[by_run[0].column] = add_timing_file(by_run, runs, design.convolution, settings, files);
  std::vector<std::string> convolved;
  for (const Index column : columns) {
    Stimulus& stimulus = stimuli.emplace_back(by_column[column]);
    if (!stimulus.option.empty()) continue;
    File file{
        fmt::format("{}_desc-{}_regressor.1D", settings.stem, bids::make_file_label(design.columns[column]))};
    for (const design::RunDesign* run : runs)
      file.content += io::format_matrix_text(get_design_columns(design, *run, {column}).values);
    stimulus = {"-stim_file", quote_shell_word(file.name)};
    files.push_back(std::move(file));
    convolved.push_back(design.columns[column]);
  }
  for (const design::RunDesign* run : runs)
    files.push_back(make_timing_file(*run, -run->sampling.start_time,
                                     "AFNI samples its model at the start of each TR.", convolved));
  return stimuli;
}

/// Each run's confounds, cosines and indicators, with 0 in the other runs.
MatrixXd get_baseline_columns(const Runs& runs) {
  MatrixXd baseline;
  for (const design::RunDesign* run : runs) {
    const MatrixXd block = get_nuisance_columns(*run, Drift::included).values;
    baseline.conservativeResizeLike(
        MatrixXd::Zero(baseline.rows() + block.rows(), baseline.cols() + block.cols()));
    baseline.bottomRightCorner(block.rows(), block.cols()) = block;
  }
  return baseline;
}

std::vector<std::string> format_model_options(const design::ParticipantDesign& design,
                                              const std::vector<Index>& columns,
                                              const std::vector<Stimulus>& stimuli) {
  std::vector<std::string> options{fmt::format("-num_stimts {}", stimuli.size())};
  const auto get_label = [&](Index column) { return bids::make_file_label(design.columns[column]); };
  for (std::size_t i = 0; i < stimuli.size(); ++i) {
    options.push_back(fmt::format("{0} {1} {2} -stim_label {1} {3}", stimuli[i].option, i + 1,
                                  stimuli[i].arguments, quote_shell_word(get_label(columns[i]))));
  }
  // AFNI needs the count in advance if it is over 10.
  const auto is_estimable = [](const design::Contrast& contrast) { return contrast.is_estimable(); };
  options.push_back(fmt::format("-num_glt {}", std::ranges::count_if(design.contrasts, is_estimable)));
  int test_count = 0;
  for (const design::Contrast& contrast : design.contrasts) {
    if (!contrast.is_estimable()) continue;
    std::vector<std::string> rows;
    for (const Index row : contrast.tested_rows) {
      std::string& text = rows.emplace_back();
      for (const Index column : columns) {
        if (contrast.weights(row, column) != 0)
          text += fmt::format(" {:+.9g}*{}", contrast.weights(row, column), get_label(column));
      }
    }
    options.push_back(fmt::format("-gltsym {} -glt_label {} {}",
                                  quote_shell_word("SYM:" + join_strings(rows, " \\")), ++test_count,
                                  quote_shell_word(bids::make_file_label(contrast.name))));
  }
  return options;
}

constexpr std::string_view script = R"script(#!/usr/bin/env bash
# A first-level AFNI analysis, written by deltabold. Results go beside this file.
# BOLD files given as arguments, one per run, replace those below. With none at all, only the matrix is made.
set -euo pipefail
stem={stem}
bold=()
for file in "$@"; do bold+=("$(realpath -s -- "$file")"); done
cd "$(dirname "$0")"
# An entry per run. The files of a series are on separate lines.
if (($# == 0)); then bold=({bold}); fi

# Makes the image $1 readable under the stem $2, and prints that name: AFNI cannot read a path with a space.
link_image() {{
  case $1 in
    *.hdr | *.img) ln -sf -- "${{1%.*}}.hdr" "$2.hdr" && ln -sf -- "${{1%.*}}.img" "$2.img" && echo "$2.hdr" ;;
    *.hdr.gz | *.img.gz)
      rm -f -- "$2.hdr" "$2.img" && gzip -dc <"${{1%.*.gz}}.hdr.gz" >"$2.hdr" &&
        gzip -dc <"${{1%.*.gz}}.img.gz" >"$2.img" && echo "$2.hdr" ;;
    *.gz) ln -sf -- "$1" "$2.nii.gz" && echo "$2.nii.gz" ;;
    *) ln -sf -- "$1" "$2.nii" && echo "$2.nii" ;;
  esac
}}

fwhm={fwhm}
data=()
for entry in "${{bold[@]}}"; do
  run="${{stem}}_afni-run${{#data[@]}}"
  mapfile -t files <<<"$entry"
  links=()
  for file in "${{files[@]}}"; do links+=("$(link_image "$file" "${{run}}_input${{#links[@]}}")"); done
  input=${{links[0]}}
  if ((${{#links[@]}} > 1)); then
    input="${{run}}_series.nii"
    3dTcat -overwrite -prefix "$input" "${{links[@]}}"
  fi
  if [[ $fwhm != 0 ]]; then
    3dmerge -overwrite -1blur_fwhm "$fwhm" -doall -datum float -prefix "${{run}}_smooth.nii" "$input"
    input="${{run}}_smooth.nii"
  fi
  3dTstat -overwrite -mean -prefix "${{run}}_mean.nii" "$input"
  3dcalc -overwrite -float -a "$input" -b "${{run}}_mean.nii" -expr '100 * a / b * step(b)' \
    -prefix "${{run}}_percent.nii"
  data+=("${{run}}_percent.nii")
done
if ((${{#data[@]}} > 0)); then
  data=(-force_TR {tr} -input "${{data[@]}}"{mask} -fout -tout -overwrite -bucket "${{stem}}_stats.nii.gz")
else
  data=(-nodata {scans} {tr} -concat '1D: {starts}' -x1D_stop)
fi

3dDeconvolve "${{data[@]}}" -x1D "${{stem}}_X.xmat.1D" \
  -polort 0 -local_times \
  {options}
)script";

std::string format_images(const design::RunDesign& run, const Settings& settings) {
  std::vector<std::string> paths;
  paths.reserve(run.bold.size());
  for (const std::filesystem::path& image : run.bold)
    paths.push_back(std::filesystem::proximate(image, settings.output_directory));
  return quote_shell_word(join_strings(paths, "\n"));
}

}  // namespace

Files make_afni_files(const design::ParticipantDesign& design, const Settings& settings) {
  Files files{make_contrast_table(design, settings, Numbering::by_contrast)};
  Runs runs;
  std::vector<std::string> bold, starts;
  std::size_t scan_count = 0;
  for (const std::size_t index : design.get_used_runs()) {
    const design::RunDesign& run = *runs.emplace_back(&design.runs[index]);
    if (!run.bold.empty()) bold.push_back(format_images(run, settings));
    starts.push_back(std::to_string(scan_count));
    scan_count += run.sampling.scan_count;
  }
  if (runs.empty()) return files;
  const std::vector<Index> columns = find_fitted_columns(runs);
  std::vector<std::string> options =
      format_model_options(design, columns, add_stimulus_files(design, runs, columns, settings, files));
  if (const MatrixXd baseline = get_baseline_columns(runs); baseline.cols() > 0) {
    files.push_back({settings.stem + "_confounds.1D", io::format_matrix_text(baseline)});
    options.insert(options.begin(), "-ortvec \"${stem}_confounds.1D\" confounds");
  }
  using fmt::arg;
  files.push_back(
      {settings.stem + "_3dDeconvolve.sh",
       fmt::format(
           script, arg("stem", quote_shell_word(settings.stem)), arg("bold", join_strings(bold, "\n  ")),
           arg("fwhm", settings.smoothing), arg("tr", runs[0]->sampling.tr),
           arg("mask", settings.mask_file.empty() ? "" : " -mask " + quote_shell_word(settings.mask_file)),
           arg("scans", scan_count), arg("starts", join_strings(starts, " ")),
           arg("options", join_strings(options, " \\\n  "))),
       true});
  return files;
}

}  // namespace deltabold::exports
