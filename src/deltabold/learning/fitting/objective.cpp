#include "deltabold/learning/fitting/objective.hpp"

#include <algorithm>

#include "deltabold/learning/lanes/tape.hpp"
#include "deltabold/learning/run.hpp"

namespace deltabold::learning {
namespace {

double replace_nonfinite(double value) {
  return std::isfinite(value) ? value : std::numeric_limits<double>::infinity();
}

}  // namespace

Axis::Axis(const Model& model, std::size_t index)
    : parameter_(&model.parameters[index]),
      index_(index),
      from_(transform_value(parameter_->low)),
      to_(transform_value(parameter_->high)) {}

double Axis::transform_value(double value) const {
  return parameter_->fine > 0 ? std::asinh(value / parameter_->fine) : value;
}

double Axis::to_value(double coordinate) const {
  const Parameter& parameter = *parameter_;
  if (coordinate <= 0 || coordinate >= 1) return coordinate <= 0 ? parameter.low : parameter.high;
  double value = from_ + coordinate * (to_ - from_);
  if (parameter.fine > 0) {
    const double growth = std::exp(value);
    value = parameter.fine * 0.5 * (growth - 1 / growth);
  }
  if (parameter.levels.empty()) return std::clamp(value, parameter.low, parameter.high);
  return std::ranges::min(parameter.levels, {}, [&](double level) { return std::abs(level - value); });
}

double Axis::to_coordinate(double value) const {
  return std::clamp((transform_value(value) - from_) / (to_ - from_), 0.0, 1.0);
}

Objective::Objective(const Model& model, const Participant& participant)
    : model_(&model), participant_(&participant) {
  Tape tape;
  std::vector<Real> unknowns;
  std::vector<int> shared_axis(model.parameters.size(), -1);
  for (const Session& session : participant.sessions) {
    std::vector<int>& axis_of = axis_indices_.emplace_back(model.parameters.size(), -1);
    for (std::size_t index = 0; index < model.parameters.size(); ++index) {
      if (!std::isnan(session.given[index])) continue;
      if (shared_axis[index] < 0 || std::ranges::count(participant.shared, index) == 0) {
        shared_axis[index] = static_cast<int>(axes_.size());
        axes_.emplace_back(model, index);
        unknowns.push_back(tape.add_parameter());
      }
      axis_of[index] = shared_axis[index];
    }
  }
  set_priors({});
  if (axes_.empty()) return;
  for (std::size_t number = 0; number < participant.sessions.size(); ++number) {
    const Session& session = participant.sessions[number];
    std::vector<Real> values(session.given.begin(), session.given.end());
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (get_axis_index(number, index) >= 0) values[index] = unknowns[get_axis_index(number, index)];
    }
    score_trials(model, values, session.trials, [&](std::size_t, const Real& term) { tape.add_score(term); });
  }
  program_ = Program<double>(tape);
  float_program_ = Program<float>(tape);
}

void Objective::set_priors(std::vector<Distribution> priors) {
  constexpr double margin = 1e-9;
  priors_ = std::move(priors);
  box_ = {Point::Zero(get_dimension_count()), Point::Ones(get_dimension_count())};
  for (int axis = 0; axis < get_dimension_count(); ++axis) {
    if (!std::isfinite(compute_log_prior(axis, axes_[axis].get_parameter().low))) box_.low[axis] += margin;
    if (!std::isfinite(compute_log_prior(axis, axes_[axis].get_parameter().high))) box_.high[axis] -= margin;
  }
}

double Objective::compute_log_prior(std::size_t axis, double value) const {
  const Parameter& parameter = axes_[axis].get_parameter();
  return priors_.empty() ? 0 : priors_[axis].compute_log_density(value, parameter.low, parameter.high);
}

template <class Number>
Eigen::VectorXd Objective::run_program(Program<Number>& program, const Eigen::MatrixXd& points) const {
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(points.cols());
  for (Eigen::Index first = 0; first < points.cols(); first += lane_count) {
    const auto count = static_cast<int>(std::min<Eigen::Index>(lane_count, points.cols() - first));
    for (int axis = 0; axis < get_dimension_count(); ++axis) {
      Lanes<Number>& lanes = program.get_parameter(axis);
      for (int lane = 0; lane < count; ++lane) {
        const double value = axes_[axis].to_value(points(axis, first + lane));
        lanes.values[lane] = static_cast<Number>(value);
        totals[first + lane] -= compute_log_prior(axis, value);
      }
    }
    const Lanes<Number> log_likelihood = program.run_instructions();
    for (int lane = 0; lane < count; ++lane) totals[first + lane] -= log_likelihood.values[lane];
  }
  return totals.unaryExpr(&replace_nonfinite);
}

template Eigen::VectorXd Objective::run_program(Program<float>&, const Eigen::MatrixXd&) const;
template Eigen::VectorXd Objective::run_program(Program<double>&, const Eigen::MatrixXd&) const;

double Objective::evaluate_exact_point(const Point& point) const {
  double total = 0;
  for (int axis = 0; axis < get_dimension_count(); ++axis)
    total -= compute_log_prior(axis, axes_[axis].to_value(point[axis]));
  for (std::size_t session = 0; session < axis_indices_.size(); ++session) {
    total += compute_negative_log_likelihood(*model_, get_values(point, session),
                                             participant_->sessions[session].trials);
  }
  return replace_nonfinite(total);
}

std::vector<double> Objective::get_values(const Point& point, std::size_t session) const {
  std::vector<double> values = participant_->sessions[session].given;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const int axis = get_axis_index(session, index);
    if (axis >= 0) values[index] = axes_[axis].to_value(point[axis]);
  }
  return values;
}

}  // namespace deltabold::learning
