#include "deltabold/inference/model.hpp"

#include <algorithm>
#include <functional>

#include "deltabold/inference/weighted_design.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::inference {
namespace {

Regressor centre_regressor(Regressor regressor) {
  const double mean = stats::summarise_values(regressor.values).mean;
  for (double& value : regressor.values) value -= mean;
  return regressor;
}

std::vector<Regressor> make_group_indicators(const Terms& terms) {
  std::vector<Regressor> columns;
  for (std::size_t group = 0; group + 1 < terms.group_names.size(); ++group) {
    Regressor column{terms.group_names[group] + " - " + terms.group_names.back()};
    for (const int subject_group : terms.groups)
      column.values.push_back(subject_group == static_cast<int>(group) ? 1 : 0);
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

bool Model::is_exchangeable() const {
  const bool tests_constant = std::ranges::all_of(columns.back().values, [](double x) { return x == 1; });
  return variance == Variance::equal && !tests_constant;
}

Model make_model(const Terms& terms, Variance variance) {
  std::vector<Regressor> lower{{"constant", std::vector<double>(terms.groups.size(), 1)}};
  std::vector<Regressor> tested = make_group_indicators(terms);
  if (terms.covariate && tested.empty()) {
    tested = {centre_regressor(*terms.covariate)};
  } else if (terms.covariate) {
    lower.insert(lower.end(), tested.begin(), tested.end());
    lower.push_back(centre_regressor(*terms.covariate));
    for (Regressor& column : tested) {
      column.name = "(" + column.name + ") * " + terms.covariate->name;
      std::ranges::transform(column.values, lower.back().values, column.values.begin(), std::multiplies{});
    }
  } else if (tested.empty()) {
    std::swap(lower, tested);
  }
  Model model{lower, tested.size(), terms.groups, std::max<std::size_t>(terms.group_names.size(), 1)};
  for (const Regressor& column : terms.adjust) model.columns.push_back(centre_regressor(column));
  model.columns.insert(model.columns.end(), tested.begin(), tested.end());
  model.tests_slope = terms.covariate.has_value();
  if (model.group_count > 1 || (model.tests_slope && variance == Variance::welch)) model.variance = variance;
  return model;
}

Model select_participants(const Model& model, const std::vector<std::size_t>& indices) {
  Model subset = model;
  const auto select_rows = [&](auto& values) {
    for (std::size_t i = 0; i < indices.size(); ++i) values[i] = values[indices[i]];
    values.resize(indices.size());
  };
  select_rows(subset.groups);
  for (Regressor& column : subset.columns) select_rows(column.values);
  return subset;
}

Dimensions get_dimensions(const Model& model, std::size_t component_count, bool is_mixed) {
  Dimensions size{model.get_subject_count(), model.columns.size(), model.tested_count, component_count};
  size.is_mixed = is_mixed;
  if (model.variance != Variance::welch) return size;
  if (model.group_count > 1) size.structure = VarianceStructure::by_group;
  if (model.tests_slope && !is_mixed) size.structure = VarianceStructure::by_participant;
  return size;
}

Basis make_orthonormal_basis(const Model& model, const std::vector<double>& weights) {
  const std::vector<double> all_weights =
      weights.empty() ? std::vector<double>(model.get_subject_count(), 1) : weights;
  Basis basis{make_weighted_design(model, VarianceStructure::pooled, all_weights).basis};
  for (Eigen::Index j = 0; j < basis.columns.cols(); ++j) {
    if (basis.columns.col(j).isZero(0)) return {.redundant = static_cast<std::size_t>(j)};
  }
  return basis;
}

}  // namespace deltabold::inference
