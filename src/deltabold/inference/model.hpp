#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/inference/choices.hpp"
#include "deltabold/inference/dimensions.hpp"

namespace deltabold::inference {

struct Regressor {
  std::string name;
  std::vector<double> values;
};

/// What a group test asks. It tests the covariate's slope, the groups' differences, the groups'
/// differences in slope if it has both, or the mean if it has neither.
struct Terms {
  /// Each subject's group, from 0.
  std::vector<int> groups;
  /// Empty for one group.
  std::vector<std::string> group_names;
  std::optional<Regressor> covariate;
  std::vector<Regressor> adjust;
};

/// A linear model whose last `tested_count` coefficients are tested against 0.
struct Model {
  std::vector<Regressor> columns;
  std::size_t tested_count = 1;
  std::vector<int> groups;
  std::size_t group_count = 1;
  Variance variance = Variance::equal;
  /// Whether the tested columns hold a covariate.
  bool tests_slope = false;

  std::size_t get_subject_count() const { return groups.size(); }
  std::size_t get_nuisance_count() const { return columns.size() - tested_count; }
  /// Whether subjects are exchangeable under the null hypothesis. If not, their signs are flipped.
  bool is_exchangeable() const;
};

/// Covariates are centred, and each group is compared with the last.
Model make_model(const Terms& terms, Variance variance);

/// The model of the participants at `indices` alone, which must be ascending.
Model select_participants(const Model& model, const std::vector<std::size_t>& indices);

/// `is_mixed` says whether first-level variances are given.
Dimensions get_dimensions(const Model& model, std::size_t component_count, bool is_mixed);

/// The model's columns, times each subject's weight, made orthonormal in order.
struct Basis {
  Eigen::MatrixXd columns;
  /// The first column that those before it already span, if any. The basis is then unusable.
  std::optional<std::size_t> redundant;
};

Basis make_orthonormal_basis(const Model& model, const std::vector<double>& weights = {});

}  // namespace deltabold::inference
