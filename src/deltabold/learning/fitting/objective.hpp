#pragma once

#include <Eigen/Core>
#include <vector>

#include "deltabold/learning/lanes/program.hpp"
#include "deltabold/learning/participant.hpp"

namespace deltabold::learning {

/// A point in the unit cube, with a coordinate per free parameter.
using Point = Eigen::VectorXd;

/// The bounds of a search. A coordinate with equal limits is fixed.
struct Box {
  Point low;
  Point high;

  Point clip_point(const Point& point) const { return point.cwiseMax(low).cwiseMin(high); }
  bool is_pinned(Eigen::Index axis) const { return low[axis] == high[axis]; }
  Box pin_axis(Eigen::Index axis, double coordinate) const {
    Box box = *this;
    box.low[axis] = box.high[axis] = coordinate;
    return box;
  }
};

struct Optimum {
  Point point;
  double value = std::numeric_limits<double>::infinity();
};

/// Maps [0, 1] onto a parameter's range, as Parameter::fine asks.
class Axis {
 public:
  Axis(const Model& model, std::size_t index);

  std::size_t get_index() const { return index_; }
  const Parameter& get_parameter() const { return *parameter_; }
  double to_value(double coordinate) const;
  double to_coordinate(double value) const;

 private:
  double transform_value(double value) const;

  const Parameter* parameter_;
  std::size_t index_;
  double from_;
  double to_;
};

/// One participant's negative log-likelihood, or negative log posterior, over the unit cube.
/// The model and the participant must outlive it. Not for use by two threads at once.
class Objective {
 public:
  Objective(const Model& model, const Participant& participant);

  const Model& get_model() const { return *model_; }
  const Participant& get_participant() const { return *participant_; }
  const std::vector<Axis>& get_axes() const { return axes_; }
  Eigen::Index get_dimension_count() const { return static_cast<Eigen::Index>(axes_.size()); }
  /// The axis of a session's parameter, or -1 if it is given.
  int get_axis_index(std::size_t session, std::size_t parameter) const {
    return axis_indices_[session][parameter];
  }

  /// One per axis, or none for the likelihood alone.
  void set_priors(std::vector<Distribution> priors);
  /// The cube, less a thin margin wherever a prior vanishes.
  const Box& get_box() const { return box_; }

  /// A value per column, in vector lanes. Whatever is not finite becomes infinity.
  Eigen::VectorXd evaluate_points(const Eigen::MatrixXd& points) { return run_program(program_, points); }
  /// The same in single precision: twice as fast, and good enough to tell basins apart.
  Eigen::VectorXd approximate_points(const Eigen::MatrixXd& points) {
    return run_program(float_program_, points);
  }
  /// By the arithmetic that also gives the signals. Where a likelihood is chaotic, only this counts.
  double evaluate_exact_point(const Point& point) const;
  /// All of a session's parameter values, given and free.
  std::vector<double> get_values(const Point& point, std::size_t session) const;

 private:
  double compute_log_prior(std::size_t axis, double value) const;
  template <class Number>
  Eigen::VectorXd run_program(Program<Number>& program, const Eigen::MatrixXd& points) const;

  const Model* model_;
  const Participant* participant_;
  std::vector<Axis> axes_;
  std::vector<std::vector<int>> axis_indices_;
  std::vector<Distribution> priors_;
  Box box_;
  Program<double> program_;
  Program<float> float_program_;
};

}  // namespace deltabold::learning
