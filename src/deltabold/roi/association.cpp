#include "deltabold/roi/association.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "deltabold/core/random.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/stats/orthonormal.hpp"

namespace deltabold::roi {
namespace {

using Values = std::vector<double>;

/// The data with a constant and the covariates regressed out.
struct Adjusted {
  explicit Adjusted(const Observations& data) {
    nuisance.add_column(Values(data.brain.size(), 1));
    for (const Values& covariate : data.adjust) nuisance.add_column(covariate);
    brain = nuisance.compute_residual(data.brain);
    behaviour = nuisance.compute_residual(data.behaviour);
  }

  int get_covariate_count() const { return static_cast<int>(nuisance.get_columns().size()) - 1; }
  stats::Correlation compute_correlation() const {
    return stats::compute_pearson(brain, behaviour, get_covariate_count());
  }

  stats::OrthonormalBasis nuisance;
  Values brain;
  Values behaviour;
};

template <class Change>
Observations transform_observations(Observations data, Change change) {
  change(data.brain);
  change(data.behaviour);
  for (Values& covariate : data.adjust) change(covariate);
  return data;
}

/// Standardises by a robust location and scale, and limits the result to plus or minus 1.
Values apply_percentage_bend(Values values) {
  const double median = stats::compute_quantile(values, 0.5);
  Values deviations = values;
  for (double& value : deviations) value = std::abs(value - median);
  std::ranges::sort(deviations);
  const double scale = deviations[values.size() * 4 / 5 - 1];
  double sum = 0;
  double inside = 0;
  for (const double value : values) {
    const bool bends = std::abs(value - median) > scale;
    sum += bends ? std::copysign(scale, value - median) : value;
    inside += bends ? 0 : 1;
  }
  for (double& value : values)
    value = scale > 0 ? std::clamp((value - sum / inside) / scale, -1.0, 1.0) : not_available;
  return values;
}

double compute_cosine(const Values& a, const Values& b) {
  return stats::compute_dot_product(a, b) /
         std::sqrt(stats::compute_dot_product(a, a) * stats::compute_dot_product(b, b));
}

/// Ranks and bent values of a few subjects often agree perfectly, and the t approximation then gives a p of
/// 0. It is replaced by the probability of the same or the opposite order.
stats::Correlation bound_rank_p_value(stats::Correlation result, int covariates) {
  if (std::abs(result.r) > 1 - 1e-12) result.p = 2 / std::tgamma(result.n - covariates + 1);
  return result;
}

double compute_permutation_p(const Adjusted& data, std::size_t permutations, std::uint64_t seed) {
  if (permutations == 0) return not_available;
  const std::size_t n = data.brain.size();
  const double observed =
      std::abs(compute_cosine(data.brain, data.behaviour)) * (1 - 1e-10);  // so that ties count
  const bool exact = std::tgamma(static_cast<double>(n) + 1) <= static_cast<double>(permutations);
  Random random(seed, "correlation");
  std::vector<std::size_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  Values shuffled(n);
  double count = 0;
  double reached = 0;
  for (bool more = true; more;) {
    for (std::size_t i = 0; i < n; ++i) shuffled[i] = data.brain[order[i]];
    if (std::abs(compute_cosine(data.nuisance.compute_residual(shuffled), data.behaviour)) >= observed)
      ++reached;
    ++count;
    if (!exact) random.shuffle_values(order);
    more = exact ? std::ranges::next_permutation(order).found : count <= static_cast<double>(permutations);
  }
  return reached / count;
}

inference::Model make_slope_model(const Values& behaviour, const std::vector<Values>& adjust) {
  inference::Terms terms{std::vector<int>(behaviour.size()), {}, inference::Regressor{"with", behaviour}};
  for (const Values& covariate : adjust) terms.adjust.push_back({"adjust", covariate});
  return inference::make_model(terms, inference::Variance::welch);
}

/// Replaces the p and the interval by those of the slope's test under unequal variances. The interval is
/// symmetric on Fisher's scale, and excludes 0 when p is below .05.
stats::Correlation run_robust_test(stats::Correlation classical, const Observations& data) {
  if (std::isnan(classical.r) || std::abs(classical.r) > 1 - 1e-12) return classical;
  const inference::TestResult test =
      inference::test_participants(make_slope_model(data.behaviour, data.adjust), {{data.brain}});
  const Adjusted adjusted(data);
  // On Fisher's scale, a slope b is asinh(b / spread_ratio).
  const double spread_ratio =
      std::sqrt(stats::compute_dot_product(adjusted.brain, adjusted.brain) * (1 - classical.r * classical.r) /
                stats::compute_dot_product(adjusted.behaviour, adjusted.behaviour));
  const double centre = std::asinh(test.estimate / spread_ratio);
  const double margin =
      (test.ci_high - test.estimate) / spread_ratio * (centre == 0 ? 1 : centre / std::sinh(centre));
  return {classical.n, classical.r, test.p, std::min(std::tanh(centre - margin), classical.r),
          std::max(std::tanh(centre + margin), classical.r)};
}

/// Ranks and bent values have light tails, with which the robust test alone is liberal in small samples.
stats::Correlation select_conservative(const stats::Correlation& classical,
                                       const stats::Correlation& robust) {
  return robust.p < classical.p ? classical : robust;
}

/// Pearson's r without each subject in turn. Leaving one out takes the product of their residuals, over 1
/// minus their leverage, from each sum of products (Belsley, Kuh and Welsch 1980).
Values compute_leave_one_out_correlations(const Observations& data, const Adjusted& all) {
  const Values& x = all.brain;
  const Values& y = all.behaviour;
  const double xx = stats::compute_dot_product(x, x), xy = stats::compute_dot_product(x, y),
               yy = stats::compute_dot_product(y, y);
  Values result;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double rest = 1 - all.nuisance.compute_leverage(i);
    const double rest_xx = xx - x[i] * x[i] / rest, rest_yy = yy - y[i] * y[i] / rest;
    if (rest > 0.5 && rest_xx > xx / 2 && rest_yy > yy / 2) {
      const double r = (xy - x[i] * y[i] / rest) / std::sqrt(rest_xx * rest_yy);
      result.push_back(
          stats::test_correlation(r, static_cast<int>(x.size()) - 1, all.get_covariate_count()).r);
      continue;
    }
    // For the few who weigh this much, the subtraction would lose its digits.
    const auto drop_subject = [&](Values& values) {
      values.erase(values.begin() + static_cast<std::ptrdiff_t>(i));
    };
    result.push_back(Adjusted(transform_observations(data, drop_subject)).compute_correlation().r);
  }
  return result;
}

std::vector<Influence> compute_influence(const Observations& data, const Adjusted& adjusted) {
  stats::OrthonormalBasis model = adjusted.nuisance;
  model.add_column(data.behaviour);
  const Values residual = model.compute_residual(data.brain);
  const auto columns = static_cast<double>(model.get_columns().size());
  const double variance =
      stats::compute_dot_product(residual, residual) / (static_cast<double>(residual.size()) - columns);
  const Values r_without = compute_leave_one_out_correlations(data, adjusted);

  std::vector<Influence> result;
  for (std::size_t i = 0; i < residual.size(); ++i) {
    const double leverage = model.compute_leverage(i);
    const double cooks_distance = std::pow(residual[i] / (1 - leverage), 2) * leverage / (columns * variance);
    result.push_back({r_without[i], leverage > 1 - 1e-9 ? not_available : cooks_distance, adjusted.brain[i],
                      adjusted.behaviour[i]});
  }
  return result;
}

}  // namespace

Association compute_association(const Observations& data, std::size_t permutations, std::uint64_t seed,
                                inference::Variance variance) {
  const Adjusted adjusted(data);
  Association result{.pearson = adjusted.compute_correlation(),
                     .influence = std::vector<Influence>(data.brain.size())};
  if (std::isnan(result.pearson.r)) return result;
  const Observations ranks =
      transform_observations(data, [](Values& values) { values = stats::compute_ranks(values); });
  const Adjusted ranked(ranks);
  const Observations bends{apply_percentage_bend(adjusted.brain), apply_percentage_bend(adjusted.behaviour),
                           data.adjust};
  result.spearman = bound_rank_p_value(ranked.compute_correlation(), ranked.get_covariate_count());
  result.robust =
      bound_rank_p_value(stats::test_correlation(compute_cosine(bends.brain, bends.behaviour),
                                                 result.pearson.n, adjusted.get_covariate_count()),
                         adjusted.get_covariate_count());
  if (variance == inference::Variance::welch) {
    result.pearson = run_robust_test(result.pearson, data);
    result.spearman = select_conservative(result.spearman, run_robust_test(result.spearman, ranks));
    result.robust = select_conservative(result.robust, run_robust_test(result.robust, bends));
    result.p_permutation = inference::compute_sign_flip_p(make_slope_model(data.behaviour, data.adjust),
                                                          {{data.brain}}, permutations, seed);
  } else {
    result.p_permutation = compute_permutation_p(adjusted, permutations, seed);
  }
  result.influence = compute_influence(data, adjusted);
  return result;
}

}  // namespace deltabold::roi
