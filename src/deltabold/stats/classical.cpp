#include "deltabold/stats/classical.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "deltabold/stats/distributions.hpp"

namespace deltabold::stats {
namespace {

constexpr double interval_tail = 0.025;

std::vector<double> drop_missing(std::span<const double> values) {
  std::vector<double> kept;
  std::ranges::copy_if(values, std::back_inserter(kept), [](double value) { return !std::isnan(value); });
  return kept;
}

std::pair<std::vector<double>, std::vector<double>> select_complete_pairs(std::span<const double> x,
                                                                          std::span<const double> y) {
  std::pair<std::vector<double>, std::vector<double>> kept;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isnan(x[i]) || std::isnan(y[i])) continue;
    kept.first.push_back(x[i]);
    kept.second.push_back(y[i]);
  }
  return kept;
}

/// Positions of the values that are not NaN, from the smallest value up.
std::vector<std::size_t> sort_indices(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return std::isnan(values[i]); });
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return values[i]; });
  return order;
}

}  // namespace

Summary summarise_values(std::span<const double> values) {
  const std::vector<double> kept = drop_missing(values);
  Summary summary{.n = static_cast<int>(kept.size())};
  if (kept.empty()) return summary;
  double shift = 0;  // from the first value, so that a constant has a spread of exactly 0
  for (const double value : kept) shift += value - kept.front();
  summary.mean = kept.front() + shift / summary.n;
  if (summary.n < 2) return summary;
  double squares = 0;
  for (const double value : kept) squares += (value - summary.mean) * (value - summary.mean);
  summary.sd = std::sqrt(squares / (summary.n - 1));
  summary.sem = summary.sd / std::sqrt(summary.n);
  return summary;
}

double compute_quantile(std::span<const double> values, double probability) {
  std::vector<double> kept = drop_missing(values);
  if (kept.empty()) return not_available;
  std::ranges::sort(kept);
  const double position = probability * static_cast<double>(kept.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(kept[below], kept[std::min(below + 1, kept.size() - 1)], position - std::floor(position));
}

std::vector<double> compute_ranks(std::span<const double> values) {
  const std::vector<std::size_t> order = sort_indices(values);
  std::vector<double> result(values.size(), not_available);
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && values[order[end]] == values[order[first]]) ++end;
    for (std::size_t i = first; i < end; ++i) result[order[i]] = static_cast<double>(first + end + 1) / 2;
  }
  return result;
}

TTest run_t_test(double estimate, double standard_error, double df, int n) {
  const double t = estimate / standard_error;
  const double margin = compute_t_critical(interval_tail, df) * standard_error;
  return {n,
          estimate,
          standard_error,
          t,
          df,
          2 * compute_t_tail(std::abs(t), df),
          estimate - margin,
          estimate + margin};
}

Correlation test_correlation(double r, int n, int adjusted) {
  const int df = n - 2 - adjusted;
  if (df < 1) return {n};
  Correlation result{n, std::clamp(r, -1.0, 1.0)};
  result.p = 2 * compute_t_tail(std::abs(result.r) * std::sqrt(df / (1 - result.r * result.r)), df);
  if (df < 2) return result;
  const double margin = compute_normal_critical(interval_tail) / std::sqrt(df - 1);
  result.ci_low = std::tanh(std::atanh(result.r) - margin);
  result.ci_high = std::tanh(std::atanh(result.r) + margin);
  return result;
}

Correlation compute_pearson(std::span<const double> x, std::span<const double> y, int adjusted) {
  const auto [a, b] = select_complete_pairs(x, y);
  const Summary first = summarise_values(a);
  const Summary second = summarise_values(b);
  double products = 0;
  for (std::size_t i = 0; i < a.size(); ++i) products += (a[i] - first.mean) * (b[i] - second.mean);
  return test_correlation(products / (first.n - 1) / first.sd / second.sd, first.n, adjusted);
}

Correlation compute_spearman(std::span<const double> x, std::span<const double> y) {
  const auto [a, b] = select_complete_pairs(x, y);
  return compute_pearson(compute_ranks(a), compute_ranks(b));
}

std::vector<double> adjust_bonferroni(std::span<const double> p) {
  const auto family = static_cast<double>(drop_missing(p).size());
  std::vector<double> corrected(p.size());
  std::ranges::transform(p, corrected.begin(), [&](double value) { return std::min(value * family, 1.0); });
  return corrected;
}

std::vector<double> adjust_holm(std::span<const double> p) {
  const std::vector<std::size_t> order = sort_indices(p);
  std::vector<double> corrected(p.size(), not_available);
  double maximum = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    maximum = std::max(maximum, p[order[rank]] * static_cast<double>(order.size() - rank));
    corrected[order[rank]] = std::min(maximum, 1.0);
  }
  return corrected;
}

std::vector<double> adjust_benjamini_hochberg(std::span<const double> p) {
  const std::vector<std::size_t> order = sort_indices(p);
  std::vector<double> corrected(p.size(), not_available);
  double minimum = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    const std::size_t i = order[rank - 1];
    minimum = std::min(minimum, p[i] * static_cast<double>(order.size()) / static_cast<double>(rank));
    corrected[i] = minimum;
  }
  return corrected;
}

}  // namespace deltabold::stats
