#include "deltabold/inference/participant_test.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "deltabold/core/random.hpp"
#include "deltabold/inference/robust_statistic.hpp"
#include "deltabold/inference/voxel_fit.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {
namespace {

/// The fit to the participants who have all values.
struct CompleteCaseFit {
  std::vector<std::size_t> indices;
  Dimensions size;
  VoxelFit fit;
};

CompleteCaseFit fit_complete_cases(const Model& full_model, const ParticipantValues& values) {
  const bool is_mixed = !values.variances.empty() && values.components.size() == 1;
  CompleteCaseFit result;
  for (std::size_t i = 0; i < full_model.get_subject_count(); ++i) {
    const auto is_present = [&](const std::vector<double>& component) { return std::isfinite(component[i]); };
    if (std::ranges::all_of(values.components, is_present) && (!is_mixed || values.variances[i] > 0))
      result.indices.push_back(i);
  }
  Model model = select_participants(full_model, result.indices);
  // SPM's ratio of variances needs many voxels.
  if (model.variance == Variance::spm) model.variance = Variance::welch;
  result.size = get_dimensions(model, values.components.size(), is_mixed);
  if (result.indices.empty()) return result;
  Eigen::MatrixXd data(result.indices.size(), values.components.size());
  std::vector<double> variances;
  for (Eigen::Index row = 0; row < data.rows(); ++row) {
    for (Eigen::Index c = 0; c < data.cols(); ++c) data(row, c) = values.components[c][result.indices[row]];
    if (is_mixed) variances.push_back(values.variances[result.indices[row]]);
  }
  fit_voxel(model, result.size, resolve_weights(model, result.size), data, variances, result.fit);
  return result;
}

}  // namespace

TestResult test_participants(const Model& model, const ParticipantValues& values) {
  const auto [indices, size, fit] = fit_complete_cases(model, values);
  TestResult result{static_cast<int>(indices.size()), fit.effect, fit.standard_error};
  const double margin = stats::compute_t_critical(0.025, fit.df) * fit.standard_error;
  result.ci_low = fit.effect - margin;
  result.ci_high = fit.effect + margin;
  result.statistic = fit.statistic;
  result.df1 = static_cast<double>(size.get_df1());
  result.df2 = fit.df;
  result.p = stats::compute_f_tail(size.get_df1() == 1 ? fit.statistic * fit.statistic : fit.statistic,
                                   result.df1, fit.df);
  return result;
}

double compute_sign_flip_p(const Model& model, const ParticipantValues& values, std::size_t permutation_count,
                           std::uint64_t seed) {
  constexpr std::size_t lane_count = 64;
  using Lanes = Eigen::Array<double, lane_count, 1>;
  const auto [indices, size, fit] = fit_complete_cases(model, values);
  if (permutation_count == 0 || std::isnan(fit.statistic)) return not_available;
  const std::size_t n = indices.size();
  // Flipping every sign changes nothing, so half of the flips suffice.
  const bool is_exact = n <= 32 && std::size_t{1} << (n - 1) <= permutation_count;
  const std::size_t flip_count = is_exact ? std::size_t{1} << (n - 1) : permutation_count + 1;

  RobustStatistic<Lanes> statistic(size);
  const RobustStatistic<Lanes>::Data data(fit.null_residuals.data(), n, size.component_count);
  std::vector<Lanes> products(size.component_count * count_projections(model, size.structure));
  Eigen::MatrixXd projections(n, products.size());
  statistic.write_projections(fit.design, data, projections.data());
  Random random(seed, "sign flips");
  double observed = 0, exceeding_count = 0;
  for (std::size_t first = 0; first < flip_count; first += lane_count) {
    std::ranges::fill(products, Lanes::Zero());
    for (std::size_t i = 0; i < n; ++i) {
      const std::uint64_t bits =
          random.draw_bits() & ~std::uint64_t{first == 0};  // the first flip is the identity
      Lanes signs;
      for (std::size_t lane = 0; lane < lane_count; ++lane)
        signs[lane] = 1 - 2 * static_cast<double>((is_exact ? (first + lane) >> i : bits >> lane) & 1);
      for (std::size_t j = 0; j < products.size(); ++j) products[j] += projections(i, j) * signs;
    }
    statistic.evaluate_voxel(fit.design, data, products.data());
    if (first == 0) observed = std::abs(statistic.value[0]) * (1 - 1e-10);  // so that ties count
    const auto used_count = static_cast<Eigen::Index>(std::min(lane_count, flip_count - first));
    exceeding_count += static_cast<double>((statistic.value.head(used_count).abs() >= observed).count());
  }
  return exceeding_count / static_cast<double>(flip_count);
}

TestResult test_mean(std::span<const double> values) {
  return test_participants(make_model({std::vector<int>(values.size())}, Variance::equal),
                           {{{values.begin(), values.end()}}});
}

std::optional<std::size_t> find_decisive_participant(const Model& model, const ParticipantValues& values,
                                                     double alpha) {
  if (!(test_participants(model, values).p < alpha)) return std::nullopt;
  // Only those with the largest terms in the tested scores can be decisive, which keeps the cost linear.
  constexpr std::size_t max_candidate_count = 20;
  const CompleteCaseFit complete = fit_complete_cases(model, values);
  const Eigen::VectorXd contributions = complete.fit.null_residuals.rowwise().norm().cwiseProduct(
      complete.fit.design.basis.rightCols(model.tested_count).rowwise().norm());
  std::vector<std::size_t> rows(complete.indices.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, std::greater{}, [&](std::size_t row) { return contributions[row]; });
  rows.resize(std::min(rows.size(), max_candidate_count));

  std::optional<std::size_t> decisive;
  double max_p = 2 * alpha;
  for (const std::size_t row : rows) {
    const std::size_t i = complete.indices[row];
    ParticipantValues remaining = values;
    remaining.components[0][i] = not_available;
    if (const double p = test_participants(model, remaining).p; p > max_p) {
      max_p = p;
      decisive = i;
    }
  }
  return decisive;
}

double combine_scaling_tests(std::span<const TestResult> results) {
  double p = 0;
  for (const TestResult& result : results) {
    if (std::isnan(result.p)) return not_available;
    p = std::max(p, result.statistic * results.front().statistic < 0 ? 1 : result.p);
  }
  return p;
}

}  // namespace deltabold::inference
