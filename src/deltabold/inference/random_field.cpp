#include "deltabold/inference/random_field.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {
namespace {

using stats::compute_log_gamma;
using std::numbers::pi;

constexpr double min_density = std::numeric_limits<double>::epsilon();

double compute_log_factorial(int n) { return compute_log_gamma(n + 1.0); }

// Densities here are for a field of unit roughness, in any dimension from 1 (Worsley 1994).
double compute_t_density(int dimension, double t, double df) {
  const double decay = -(df - 1) / 2 * std::log1p(t * t / df) - (dimension + 1) * std::log(2 * pi) / 2;
  double sum = 0;
  for (int l = 0; 2 * l < dimension; ++l) {
    const int power = dimension - 1 - 2 * l;
    const double size = compute_log_factorial(dimension - 1) - compute_log_factorial(l) -
                        compute_log_factorial(power) + compute_log_gamma((df + 1) / 2) -
                        compute_log_gamma((df + 1 - power) / 2);
    sum += std::pow(-0.5, l) * std::pow(t / std::sqrt(df / 2), power) * std::exp(size + decay);
  }
  return sum;
}

double compute_f_density(int dimension, double f, double k, double v) {
  const double x = k * f / v;
  const std::array<double, 3> polynomial{
      1, (v - 1) * x - (k - 1), (v - 1) * (v - 2) * x * x - (2 * v * k - v - k - 1) * x + (k - 1) * (k - 2)};
  const double size = compute_log_gamma((v + k - dimension) / 2) - compute_log_gamma(v / 2) -
                      compute_log_gamma(k / 2) + (k - dimension) / 2 * std::log(x) -
                      (v + k - 2) / 2 * std::log1p(x);
  return 2 * std::pow(4 * pi, -dimension / 2.0) * std::exp(size) * polynomial[dimension - 1];
}

/// T squared is the largest squared t over all directions, so it is a t field on the search region times
/// a sphere (Worsley et al. 2004).
double compute_hotelling_density(int dimension, double f, int components, double df2) {
  const double df = df2 + components - 1;
  const double t = std::sqrt(f * components * df / df2);
  const auto log_area = [](int k) { return k * std::log(pi) / 2 - compute_log_gamma(k / 2.0); };
  double sum = 0;
  for (int j = components - 1; j >= 0; j -= 2) {
    const double log_volume = compute_log_factorial(components - 1) - compute_log_factorial(j) -
                              compute_log_factorial(components - 1 - j) + log_area(components) -
                              log_area(components - j);
    sum += 2 * std::exp(log_volume) * compute_t_density(dimension + j, t, df);
  }
  return sum;
}

}  // namespace

double RandomField::compute_height(double z) const {
  const double tail = std::max(stats::compute_normal_tail(z), 1e-200);
  return kind == Kind::t ? stats::compute_t_critical(tail, df2) : stats::compute_f_critical(tail, df1, df2);
}

std::array<double, 4> RandomField::compute_densities(double height) const {
  std::array<double, 4> result{kind == Kind::t ? stats::compute_t_tail(height, df2)
                                               : stats::compute_f_tail(height, df1, df2)};
  for (int d = 1; d <= 3; ++d) {
    const double density = kind == Kind::t ? compute_t_density(d, height, df2)
                           : kind == Kind::f
                               ? compute_f_density(d, height, df1, df2)
                               : compute_hotelling_density(d, height, static_cast<int>(df1), df2);
    result[d] = std::pow(4 * std::numbers::ln2, d / 2.0) * density;
  }
  return result;
}

double RandomField::compute_expected_clusters(double height) const {
  const std::array<double, 4> density = compute_densities(height);
  double sum = 0;
  for (std::size_t d = 0; d < density.size(); ++d) sum += resels[d] * std::max(density[d], min_density);
  return signs * std::max(sum, 0.0);
}

double RandomField::compute_extent_p(double height, double extent) const {
  int dimension = 3;
  while (dimension > 0 && resels[dimension] == 0) --dimension;
  if (extent == 0 || dimension == 0) return 1;
  const std::array<double, 4> density = compute_densities(height);
  const double expected = std::max(density[0], min_density) / std::max(density[dimension], min_density);
  return std::exp(
      -std::pow(std::exp(compute_log_gamma(dimension / 2.0 + 1)) * extent / expected, 2.0 / dimension));
}

double RandomField::compute_family_p(double height, double extent, int clusters) const {
  const double p = stats::compute_gamma_cdf(
      compute_expected_clusters(height) * compute_extent_p(height, extent), clusters);
  return extent == 0 && clusters == 1 ? std::min(p, signs * voxels * compute_densities(height)[0]) : p;
}

}  // namespace deltabold::inference
