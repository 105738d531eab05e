#include "deltabold/learning/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "deltabold/stats/distributions.hpp"

namespace deltabold::learning {
namespace {

using Values = std::vector<double>;

double sum_values(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// Normalises log weights to fractions, and returns the log of their sum.
double normalise_logs(Values& values) {
  const double maximum = std::ranges::max(values);
  for (double& value : values) value = std::exp(value - maximum);
  const double total = sum_values(values);
  for (double& value : values) value /= total;
  return maximum + std::log(total);
}

/// The Dirichlet's counts at the fixed point of the variational updates. It runs in every voxel of a
/// neural comparison, so the loop allocates nothing and takes no exponential per participant.
Values compute_posterior_counts(std::vector<Values> likelihoods) {
  for (Values& participant : likelihoods) normalise_logs(participant);
  Values counts(likelihoods.front().size(), 1), last = counts, weights = counts;
  for (int iteration = 0; iteration < 10'000; ++iteration) {
    last = counts;
    std::ranges::transform(counts, weights.begin(),
                           [](double count) { return std::exp(stats::compute_digamma(count)); });
    std::ranges::fill(counts, 1);
    for (const Values& participant : likelihoods) {
      const double scale =
          1 / std::inner_product(participant.begin(), participant.end(), weights.begin(), 0.0);
      for (std::size_t model = 0; model < counts.size(); ++model)
        counts[model] += scale * participant[model] * weights[model];
    }
    if (std::ranges::equal(counts, last, [](double a, double b) { return std::abs(a - b) < 1e-10; })) break;
  }
  return counts;
}

double compute_free_energy(const std::vector<Values>& log_evidence, const Values& counts) {
  const double total = sum_values(counts);
  double energy =
      stats::compute_log_gamma(static_cast<double>(counts.size())) - stats::compute_log_gamma(total);
  Values log_fraction;
  for (const double count : counts) {
    log_fraction.push_back(stats::compute_digamma(count) - stats::compute_digamma(total));
    energy += stats::compute_log_gamma(count) - (count - 1) * log_fraction.back();
  }
  for (Values participant : log_evidence) {
    std::ranges::transform(participant, log_fraction, participant.begin(), std::plus());
    energy += normalise_logs(participant);
  }
  return energy;
}

/// Dirichlet variables are normalised independent gamma variables, so one integral over the largest suffices
/// (Soch & Allefeld, 2016). On the scale of its log, the trapezoid rule is exact to rounding. It runs
/// down from above the largest, until all of them are unlikely to be lower still.
Values compute_exceedances(const Values& counts) {
  if (counts.size() == 2)
    return {stats::compute_beta_cdf(0.5, counts[1], counts[0]),
            stats::compute_beta_cdf(0.5, counts[0], counts[1])};
  const double maximum = std::ranges::max(counts), step = 0.25 / std::sqrt(maximum);
  Values totals(counts.size()), below(counts.size()), log_scales;
  for (const double count : counts) log_scales.push_back(stats::compute_log_gamma(count));
  double log_x = std::log(maximum + 9 * std::sqrt(maximum) + 37), all_below = 1;
  while (all_below > 1e-17) {
    const double x = std::exp(log_x);
    std::ranges::transform(counts, below.begin(),
                           [x](double count) { return stats::compute_gamma_cdf(x, count); });
    all_below = std::accumulate(below.begin(), below.end(), 1.0, std::multiplies());
    for (std::size_t model = 0; model < counts.size() && all_below > 0; ++model)
      totals[model] +=
          step * std::exp(counts[model] * log_x - x - log_scales[model]) * all_below / below[model];
    log_x -= step;
  }
  for (double& total : totals) total = std::min(total, 1.0);
  return totals;
}

}  // namespace

ModelSelection select_models(const std::vector<Values>& log_evidence) {
  const auto size = static_cast<double>(log_evidence.front().size());
  const Values counts = compute_posterior_counts(log_evidence);
  const double energy = compute_free_energy(log_evidence, counts);
  double null_energy = 0;
  for (Values participant : log_evidence) null_energy += normalise_logs(participant) - std::log(size);

  ModelSelection result{.exceedance = compute_exceedances(counts),
                        .omnibus_risk = 1 / (1 + std::exp(energy - null_energy))};
  for (std::size_t model = 0; model < counts.size(); ++model) {
    result.frequency.push_back(counts[model] / sum_values(counts));

    result.protected_exceedance.push_back(std::lerp(result.exceedance[model], 1 / size, result.omnibus_risk));
  }
  return result;
}

}  // namespace deltabold::learning
