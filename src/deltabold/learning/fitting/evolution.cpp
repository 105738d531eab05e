#include "deltabold/learning/fitting/evolution.hpp"

#include <algorithm>
#include <numeric>

namespace deltabold::learning {
namespace {

using Eigen::Index;

class Population {
 public:
  Population(Objective& objective, const Box& box, const EvolutionOptions& plan, Random& random)
      : objective_(objective),
        box_(box),
        random_(random),
        even_(plan.has_uniform_start),
        trials_(objective.get_dimension_count(), plan.population_size),
        order_(plan.population_size) {
    std::iota(order_.begin(), order_.end(), 0);
    initialise_population();
    members_ = trials_;
    values_ = objective_.approximate_points(members_);
    initialise_population();
    select_survivors();
  }

  Point get_best_point() const { return members_.col(order_[0]); }

  /// The better half of the population has converged, so that local descent can finish.
  bool has_settled() const { return values_[order_[order_.size() / 2]] - values_[order_[0]] < 0.02; }

  void generate_candidates(bool greedy) {
    constexpr double crossover = 0.9;
    for (Index member = 0; member < members_.cols(); ++member) {
      const Index guide = order_[random_.draw_index(greedy ? order_.size() / 4 : order_.size())];
      const auto from = static_cast<Index>(random_.draw_index(order_.size()));
      const auto to = static_cast<Index>((from + 1 + random_.draw_index(order_.size() - 1)) % order_.size());
      const double stride = random_.draw_uniform(0.4, 1);
      const double step_factor = greedy ? stride : 1;
      for (Index axis = 0; axis < members_.rows(); ++axis) {
        const auto row = members_.row(axis);
        const double move = step_factor * (row[guide] - row[member]) + stride * (row[to] - row[from]);
        propose_coordinate(axis, member, random_.chance(crossover) ? row[member] + move : row[member]);
      }
    }
    select_survivors();
  }

 private:
  /// Clipping puts candidates on the bounds, where many optima are.
  void propose_coordinate(Index axis, Index member, double coordinate) {
    trials_(axis, member) = std::clamp(coordinate, box_.low[axis], box_.high[axis]);
  }

  double draw_coordinate(Index index) {
    const double fraction = random_.draw_uniform(-0.1, 1.1);
    const Axis& axis = objective_.get_axes()[index];
    const bool is_rate = axis.get_parameter().high - axis.get_parameter().low <= 2;
    if (!even_ || !is_rate) return std::lerp(box_.low[index], box_.high[index], fraction);
    return axis.to_coordinate(
        std::lerp(axis.to_value(box_.low[index]), axis.to_value(box_.high[index]), fraction));
  }

  void initialise_population() {
    for (Index member = 0; member < trials_.cols(); ++member) {
      for (Index axis = 0; axis < trials_.rows(); ++axis)
        propose_coordinate(axis, member, draw_coordinate(axis));
    }
  }

  void select_survivors() {
    const Eigen::VectorXd values = objective_.approximate_points(trials_);
    for (Index member = 0; member < members_.cols(); ++member) {
      if (values[member] > values_[member]) continue;
      values_[member] = values[member];
      members_.col(member) = trials_.col(member);
    }
    std::ranges::sort(order_, {}, [&](Index member) { return std::pair(values_[member], member); });
  }

  Objective& objective_;
  const Box& box_;
  Random& random_;
  bool even_;
  Eigen::MatrixXd members_;
  Eigen::MatrixXd trials_;
  Eigen::VectorXd values_;
  /// The members, best first.
  std::vector<Index> order_;
};

}  // namespace

Point run_differential_evolution(Objective& objective, const Box& box, const EvolutionOptions& plan,
                                 Random& random) {
  Population population(objective, box, plan, random);
  for (int generation = 0; generation < plan.generations && !population.has_settled(); ++generation) {
    population.generate_candidates(plan.greedy);
  }
  return population.get_best_point();
}

}  // namespace deltabold::learning
