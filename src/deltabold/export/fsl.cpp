#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "deltabold/bids/entities.hpp"
#include "deltabold/design/estimability.hpp"
#include "deltabold/export/event_regressors.hpp"
#include "deltabold/export/fsf.hpp"
#include "deltabold/export/tables.hpp"
#include "deltabold/io/matrix_text.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Event = EventRegressor::Event;

/// FEAT's time grid, which begins 30 s before the run. It truncates onsets to a step.
constexpr double grid_step = 0.05, grid_start = -30;
constexpr double impulse_duration = 0.1;

long get_first_step(const Event& event) { return std::lround(std::floor(event.onset / grid_step + 1e-6)); }
long get_end_step(const Event& event) {
  return get_first_step(event) + std::lround(event.duration / grid_step);
}

/// FEAT assigns each row's height where the other packages add it, so overlapping events become disjoint
/// intervals of their summed height.
std::vector<Event> sum_overlaps(const std::vector<Event>& events) {
  std::vector<Event> intervals;
  for (auto first = events.begin(), last = first; first != events.end(); first = last) {
    std::set<long> edges{get_first_step(*first), get_end_step(*first)};
    for (++last; last != events.end() && get_first_step(*last) < *edges.rbegin(); ++last)
      edges.insert({get_first_step(*last), get_end_step(*last)});
    if (last == first + 1) {
      intervals.push_back(*first);
      continue;
    }
    const std::vector<long> steps(edges.begin(), edges.end());
    std::vector<double> heights(steps.size() - 1);
    for (auto event = first; event != last; ++event) {
      for (auto step = std::ranges::lower_bound(steps, get_first_step(*event)); *step < get_end_step(*event);
           ++step)
        heights[step - steps.begin()] += event->height;
    }
    // Within the step, because FEAT's single precision could put an onset on its edge into the step before.
    for (std::size_t i = 0; i < heights.size(); ++i) {
      intervals.push_back({round_to_nanosecond((double(steps[i]) + 0.2) * grid_step),
                           round_to_nanosecond(double(steps[i + 1] - steps[i]) * grid_step), heights[i]});
    }
  }
  return intervals;
}

std::vector<Event> to_three_column_rows(std::vector<Event> events) {
  for (Event& event : events) {
    event = event.duration == 0 ? Event{event.onset, impulse_duration, event.height / impulse_duration}
                                : round_duration(event, grid_step);
  }
  return sum_overlaps(events);
}

/// The boxcars that FEAT convolves, given that it takes each step's value at the step's start.
EventRegressor predict_feat_events(EventRegressor regressor) {
  for (Event& event : regressor.events) {
    const double onset = std::max((double(get_first_step(event)) - 0.5) * grid_step, grid_start);
    const double duration = (double(get_end_step(event)) - 0.5) * grid_step - onset;
    event = {onset, std::max(duration, 0.0), duration > 0 ? event.height : 0};
  }
  return regressor;
}

std::string format_three_columns(const std::vector<Event>& events) {
  // FEAT cannot read an empty file, so an absent event is one row of zeros.
  MatrixXd rows = MatrixXd::Zero(std::max<Index>(std::ssize(events), 1), 3);
  for (Index i = 0; i < std::ssize(events); ++i)
    rows.row(i) << events[i].onset, events[i].duration, events[i].height;
  return io::format_matrix_text(rows);
}

/// An EV for each of the design's columns: three columns where FEAT's double gamma gives it, else the column.
std::vector<FeatEv> add_ev_files(const design::ParticipantDesign& design, const design::RunDesign& run,
                                 Files& files) {
  const double sample_time = run.sampling.tr / 2, shift = sample_time - run.sampling.start_time;
  std::vector<FeatEv> evs;
  evs.reserve(design.columns.size());
  for (const std::string& name : design.columns) evs.push_back({name});
  for (EventRegressor& regressor : get_event_regressors(run, design.convolution, shift)) {
    regressor.events = to_three_column_rows(regressor.events);
    const std::string file =
        fmt::format("{}_desc-{}_ev.txt", run.stem, bids::make_file_label(regressor.name));
    files.push_back({file, format_three_columns(regressor.events)});
    if (run.is_fitted(regressor.column) &&
        reproduces_column(predict_feat_events(regressor), sample_time, run, design.convolution))
      evs[regressor.column] = {regressor.name, FeatEv::Shape::three_columns, file};
  }
  std::vector<std::string> convolved;
  for (const Index column : run.fitted_columns) {
    FeatEv& ev = evs[column];
    if (ev.shape != FeatEv::Shape::empty) continue;
    ev = {ev.name, FeatEv::Shape::one_column,
          fmt::format("{}_desc-{}_regressor.txt", run.stem, bids::make_file_label(ev.name))};
    files.push_back({ev.file, io::format_matrix_text(design::get_unit_area_scale(design.convolution) *
                                                     get_design_columns(design, run, {column}).values)});
    convolved.push_back(ev.name);
  }
  files.push_back(
      make_timing_file(run, shift, "FEAT samples its model at the middle of each TR.", convolved));
  return evs;
}

/// Every row of every contrast, because FEAT's higher levels match them by number. An F test selects the
/// independent rows that the run estimates.
FslContrasts get_run_contrasts(const design::ParticipantDesign& design, std::size_t run) {
  Index row_count = 0;
  for (const design::Contrast& contrast : design.contrasts) row_count += contrast.weights.rows();
  FslContrasts flat{{}, MatrixXd(row_count, design.columns.size()), MatrixXd(0, row_count)};
  const std::vector<std::string> omitted = list_omitted_f_tests(design, run);
  for (const design::Contrast& contrast : design.contrasts) {
    const Index first = std::ssize(flat.names);
    flat.weights.middleRows(first, contrast.weights.rows()) = contrast.run_weights[run];
    for (Index row = 1; row <= contrast.weights.rows(); ++row)
      flat.names.push_back(contrast.is_f ? fmt::format("{}_{}", contrast.name, row) : contrast.name);
    if (!contrast.is_f) continue;
    const std::vector<Index> rows = design::find_independent_rows(contrast.run_weights[run]);
    if (rows.empty() || std::ranges::count(omitted, contrast.name) > 0) continue;
    flat.f_tests.conservativeResizeLike(MatrixXd::Zero(flat.f_tests.rows() + 1, row_count));
    for (const Index row : rows) flat.f_tests(flat.f_tests.rows() - 1, first + row) = 1;
  }
  return flat;
}

/// deltabold's own matrix, demeaned, for film_gls or fsl_glm on unfiltered data.
MatrixXd get_demeaned_matrix(const design::RunDesign& run, const MatrixXd& nuisance) {
  MatrixXd matrix = MatrixXd::Zero(Index(run.sampling.scan_count), run.matrix.cols() + nuisance.cols());
  matrix.bottomLeftCorner(run.matrix.rows(), run.matrix.cols()) = run.get_fitted_matrix();
  matrix.rightCols(nuisance.cols()) = nuisance;
  for (auto column : matrix.colwise()) {
    // Subtracting rounding error would only lengthen the text of columns that are already centred.
    if (const double mean = column.mean(); std::abs(mean) > 1e-14 * column.cwiseAbs().maxCoeff())
      column.array() -= mean;
  }
  return matrix;
}

}  // namespace

std::vector<std::string> list_omitted_f_tests(const design::ParticipantDesign& design, std::size_t run) {
  std::vector<std::string> names;
  bool follows_empty_test = false;
  for (const design::Contrast& contrast : design.contrasts) {
    if (!contrast.is_f) continue;
    const bool is_empty = contrast.run_weights[run].isZero(0);
    if (follows_empty_test && !is_empty) names.push_back(contrast.name);
    follows_empty_test |= is_empty;
  }
  return names;
}

Files make_fsl_files(const design::ParticipantDesign& design, const Settings& settings) {
  Files files{make_contrast_table(design, settings, Numbering::by_row)};
  for (const std::size_t index : design.get_used_runs()) {
    const design::RunDesign& run = design.runs[index];
    const MatrixXd nuisance = get_nuisance_columns(run, Drift::included).values;
    const std::string confounds_file = nuisance.cols() > 0 ? run.stem + "_confounds.txt" : "";
    if (!confounds_file.empty()) files.push_back({confounds_file, io::format_matrix_text(nuisance)});
    const FslContrasts contrasts = get_run_contrasts(design, index);
    std::vector<FeatEv> evs = add_ev_files(design, run, files);
    files.push_back(
        {run.stem + "_design.fsf", format_fsf(run, settings, std::move(evs), contrasts, confounds_file)});
    add_vest_files(run.stem, get_demeaned_matrix(run, nuisance), contrasts, files);
  }
  return files;
}

}  // namespace deltabold::exports
