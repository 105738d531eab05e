#pragma once

#include <span>
#include <vector>

#include "deltabold/core/missing.hpp"

/// Textbook statistics of a few numbers. NaN is missing: it is left out, with its pair, and `n` counts
/// the rest. What too few values cannot give is NaN. P values are two-sided and intervals 95%.
namespace deltabold::stats {

struct Summary {
  int n = 0;
  double mean = not_available;
  double sd = not_available;
  double sem = not_available;
};

struct TTest {
  int n = 0;
  double estimate = not_available;
  double standard_error = not_available;
  double t = not_available;
  double df = not_available;
  double p = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
};

struct Correlation {
  int n = 0;
  double r = not_available;
  double p = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
};

Summary summarise_values(std::span<const double> values);
/// Interpolates linearly between order statistics, as R and NumPy do by default.
double compute_quantile(std::span<const double> values, double probability);
/// From 1; ties share their mean rank.
std::vector<double> compute_ranks(std::span<const double> values);

/// Tests an estimate against 0.
TTest run_t_test(double estimate, double standard_error, double df, int n);

/// The interval is Fisher's. `adjusted` counts covariates already regressed out of both variables.
Correlation test_correlation(double r, int n, int adjusted = 0);
Correlation compute_pearson(std::span<const double> x, std::span<const double> y, int adjusted = 0);
/// Pearson's on the ranks, with its t approximation.
Correlation compute_spearman(std::span<const double> x, std::span<const double> y);

/// Corrected p values. The family is those that are not NaN.
std::vector<double> adjust_bonferroni(std::span<const double> p);
std::vector<double> adjust_holm(std::span<const double> p);
std::vector<double> adjust_benjamini_hochberg(std::span<const double> p);

}  // namespace deltabold::stats
