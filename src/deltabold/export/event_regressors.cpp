#include "deltabold/export/event_regressors.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace deltabold::exports {
namespace {

using design::Hrf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Event = EventRegressor::Event;

/// Orthogonalising after convolution mixes a condition's columns, and so, in the same
/// proportions, its heights: least squares finds the proportions.
MatrixXd compute_final_heights(const design::Condition& condition, const design::Sampling& sampling,
                               design::Convolution convolution) {
  MatrixXd heights = design::compute_event_heights(condition);
  if (!condition.orthogonalise || convolution.basis.hrf == Hrf::fir) return heights;
  if (convolution.basis.hrf != Hrf::glover) convolution.basis.hrf = Hrf::canonical;
  const MatrixXd plain = design::convolve_events(condition, heights, sampling, convolution);
  MatrixXd products = plain.transpose() * plain;
  products.diagonal() = (products.diagonal().array() == 0).select(1, products.diagonal());
  MatrixXd mixing =
      products.llt().solve(plain.transpose() * design::build_regressors(condition, sampling, convolution));
  // Exactly, and not to rounding: no column takes from a later one, and each keeps its own scale.
  mixing = mixing.triangularView<Eigen::UnitUpper>();
  return heights * mixing;
}

/// The events of height 1 that have the same response in continuous time. On SPM's grid an event fills one
/// bin more than its duration, unless all of the condition's events are impulses.
std::vector<Event> get_unit_events(const design::Condition& condition, const design::Sampling& sampling,
                                   int microtime) {
  const bool are_impulses =
      std::ranges::all_of(condition.durations, [](double duration) { return duration == 0; });
  std::vector<Event> events;
  events.reserve(condition.onsets.size());
  for (std::size_t i = 0; i < condition.onsets.size(); ++i) {
    Event& event = events.emplace_back(Event{condition.onsets[i], condition.durations[i], 1});
    if (microtime == 0) continue;
    const double step = sampling.tr / microtime;
    const auto round_to_step = [step](double seconds) { return std::round(seconds / step) * step; };
    event.onset = round_to_step(event.onset) + sampling.start_time - round_to_step(sampling.start_time);
    if (are_impulses) continue;
    event.duration = round_to_step(event.duration) + step;
    event.onset -= step / 2;
    // The grid begins 32 bins before the run.
    const double lost = std::max(-32.5 * step - event.onset, 0.0);
    if (lost >= event.duration) event.height = 0;
    if (lost < event.duration) event = {event.onset + lost, event.duration - lost, 1};
  }
  return events;
}

}  // namespace

double round_to_nanosecond(double seconds) { return std::round(seconds * 1e9) / 1e9; }

std::vector<EventRegressor> get_event_regressors(const design::RunDesign& run,
                                                 const design::Convolution& convolution, double shift) {
  const auto basis_count = Index(convolution.basis.get_suffixes().size());
  const double end_time = double(run.sampling.scan_count) * run.sampling.tr;
  std::vector<EventRegressor> regressors;
  for (const design::Condition& condition : run.conditions) {
    const MatrixXd heights = compute_final_heights(condition, run.sampling, convolution);
    const std::vector<Event> events = get_unit_events(condition, run.sampling, convolution.microtime);
    for (Index term = 0; term < heights.cols(); ++term) {
      EventRegressor regressor{term == 0 ? condition.name : condition.modulators[term - 1].name,
                               std::ssize(regressors) * basis_count, term > 0};
      const bool is_present = !run.matrix.middleCols(regressor.column, basis_count).isZero(0);
      for (Index i = 0; is_present && i < heights.rows(); ++i) {
        const auto [onset, duration, height] = events[i];
        if (onset >= end_time || height == 0) continue;
        regressor.events.push_back(
            {round_to_nanosecond(onset + shift), round_to_nanosecond(duration), heights(i, term)});
      }
      regressors.push_back(std::move(regressor));
    }
  }
  return regressors;
}

Event round_duration(Event event, double step) {
  const double duration = round_to_nanosecond(std::max(std::round(event.duration / step), 1.0) * step);
  if (duration != event.duration) event.height *= event.duration / duration;
  return {event.onset, duration, event.height};
}

bool reproduces_column(const VectorXd& predicted, const design::RunDesign& run, Index column, double scale) {
  VectorXd actual = predicted.tail(run.matrix.rows()), expected = scale * run.matrix.col(column);
  actual.array() -= actual.mean();
  expected.array() -= expected.mean();
  const double squares = expected.squaredNorm();
  return std::abs(actual.dot(expected) - squares) <= 0.01 * squares &&
         (actual - expected).squaredNorm() <= 0.06 * 0.06 * squares;
}

bool reproduces_column(const EventRegressor& regressor, double sample_time, const design::RunDesign& run,
                       const design::Convolution& convolution, Hrf hrf) {
  if (convolution.basis.hrf == Hrf::fir || (convolution.basis.hrf == Hrf::glover) != (hrf == Hrf::glover))
    return false;
  const design::Convolution response{{hrf}};
  design::Condition condition;
  MatrixXd heights(regressor.events.size(), 1);
  for (const Event& event : regressor.events) {
    heights(std::ssize(condition.onsets), 0) = event.height;
    condition.onsets.push_back(event.onset);
    condition.durations.push_back(event.duration);
  }
  const VectorXd predicted =
      design::get_unit_area_scale(response) *
      design::convolve_events(condition, heights, {run.sampling.tr, run.sampling.scan_count, sample_time},
                              response);
  return reproduces_column(predicted, run, regressor.column, design::get_unit_area_scale(convolution));
}

}  // namespace deltabold::exports
