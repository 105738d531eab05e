#include "deltabold/inference/weighted_design.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/stats/orthonormal.hpp"

namespace deltabold::inference {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::size_t count_terms(const Model& model, VarianceStructure structure) {
  if (structure == VarianceStructure::pooled) return 1;
  return model.group_count *
         (structure == VarianceStructure::by_group ? 1 : model.tested_count * (model.tested_count + 1) / 2);
}

MatrixXd compute_gram(const Eigen::Ref<const MatrixXd>& columns, const VectorXd& multipliers) {
  return columns.transpose().lazyProduct(multipliers.asDiagonal() * columns);
}

/// Welch (1947): each group's mean square, on that group's residual degrees of freedom.
void add_group_terms(const Model& model, std::size_t group_count, std::span<const double> weights,
                     WeightedDesign& design) {
  for (std::size_t group = 0; group < group_count; ++group) {
    VarianceTerm& term = design.terms.emplace_back(VarianceTerm{VectorXd::Zero(design.basis.rows())});
    for (Index i = 0; i < design.basis.rows(); ++i) {
      if (weights[i] == 0 || (group_count > 1 && model.groups[i] != static_cast<int>(group))) continue;
      term.multipliers[i] = 1;
      term.df += 1 - design.basis.row(i).squaredNorm();
    }
    term.tested = compute_gram(design.basis.rightCols(model.tested_count), term.multipliers);
    if (term.df <= 0.5) design.residual_df = 0;
    term.multipliers /= std::max(term.df, 0.5);
  }
}

/// The degrees of freedom of a sum of squared residuals with these multipliers (Bell and McCaffrey 2002).
double compute_sandwich_df(const MatrixXd& basis, const VectorXd& multipliers) {
  const Eigen::ArrayXd leverages = basis.rowwise().squaredNorm();
  const double mean = (multipliers.array() * (1 - leverages)).sum();
  const double variance = (multipliers.array().square() * (1 - 2 * leverages)).sum() +
                          compute_gram(basis, multipliers).squaredNorm();
  return mean * mean / variance;
}

/// HC2 (MacKinnon and White 1985): in each group, a term for each pair of tested columns.
void add_sandwich_terms(const Model& model, std::span<const double> weights, WeightedDesign& design) {
  // With leverage weights, the formula's degrees of freedom give a rate of 0.035 to 0.05 for a nominal 0.05.
  constexpr double df_factor = 1.25;
  const auto tested = design.basis.rightCols(model.tested_count);
  for (int group = 0; group < static_cast<int>(model.group_count); ++group) {
    MatrixXd scores = MatrixXd::Zero(tested.rows(), tested.cols());
    VectorXd membership = VectorXd::Zero(tested.rows());
    double group_df = 0;
    for (Index i = 0; i < scores.rows(); ++i) {
      if (model.groups[i] != group || weights[i] == 0) continue;
      const double complement = 1 - design.basis.row(i).squaredNorm();
      group_df += complement;
      membership[i] = 1;
      if (complement > 1e-9) scores.row(i) = tested.row(i) / std::sqrt(complement);
      // A participant who alone determines a tested coefficient leaves no residual to estimate its variance.
      if (complement <= 1e-9 && tested.row(i).norm() > 1e-6) design.residual_df = 0;
    }
    const double df =
        std::min(group_df, df_factor * compute_sandwich_df(design.basis, scores.rowwise().squaredNorm()));
    if (df <= 0.5) design.residual_df = 0;
    const MatrixXd gram = compute_gram(tested, membership);
    if (model.group_count > 1)
      design.min_dispersion += (gram.squaredNorm() + std::pow(gram.trace(), 2)) / (2 * df);
    for (Index a = 0; a < scores.cols(); ++a) {
      for (Index b = 0; b <= a; ++b) {
        VarianceTerm term{scores.col(a).cwiseProduct(scores.col(b)),
                          MatrixXd::Zero(scores.cols(), scores.cols())};
        term.tested(a, b) = term.tested(b, a) = 1;
        term.df = df;
        design.terms.push_back(std::move(term));
      }
    }
  }
  design.terms_per_group = design.terms.size() / model.group_count;
}

}  // namespace

WeightedDesign make_weighted_design(const Model& model, VarianceStructure structure,
                                    std::span<const double> weights) {
  WeightedDesign design{MatrixXd::Zero(model.get_subject_count(), model.columns.size())};
  stats::OrthonormalBasis orthonormal;
  bool is_estimable = true;
  for (std::size_t j = 0; j < model.columns.size(); ++j) {
    std::vector<double> column = model.columns[j].values;
    for (std::size_t i = 0; i < weights.size(); ++i) column[i] *= weights[i];
    design.last_scale = orthonormal.add_column(std::move(column));
    if (design.last_scale > 0)
      std::ranges::copy(orthonormal.get_columns().back(), design.basis.col(j).data());
    is_estimable &= design.last_scale > 0 || j < model.get_nuisance_count();
  }
  const auto present_count = std::ssize(weights) - std::ranges::count(weights, 0.0);
  if (is_estimable)
    design.residual_df = static_cast<double>(present_count - std::ssize(orthonormal.get_columns()));
  if (structure == VarianceStructure::by_participant) {
    add_sandwich_terms(model, weights, design);
  } else {
    add_group_terms(model, count_terms(model, structure), weights, design);
  }
  for (VarianceTerm& term : design.terms) term.gram = compute_gram(design.basis, term.multipliers);
  return design;
}

std::size_t count_projections(const Model& model, VarianceStructure structure) {
  return model.columns.size() * (1 + count_terms(model, structure));
}

std::vector<double> compute_leverage_weights(const Model& model) {
  std::vector<double> weights(model.get_subject_count(), 1);
  const VectorXd leverages = make_weighted_design(model, VarianceStructure::pooled, weights)
                                 .basis.rightCols(model.tested_count)
                                 .rowwise()
                                 .squaredNorm();
  std::vector<double> means(model.group_count);
  for (std::size_t i = 0; i < weights.size(); ++i) means[model.groups[i]] += leverages[i];
  for (std::size_t group = 0; group < means.size(); ++group)
    means[group] /= static_cast<double>(std::ranges::count(model.groups, group));
  // For one covariate, the ratio to the mean is the squared z score: 2 s.d. halve the least-squares weight.
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (leverages[i] > 0) weights[i] = 1 / std::sqrt(1 + leverages[i] / means[model.groups[i]] / 4);
  }
  return weights;
}

}  // namespace deltabold::inference
