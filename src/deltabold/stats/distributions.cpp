#include "deltabold/stats/distributions.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "deltabold/core/missing.hpp"

namespace deltabold::stats {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

constexpr policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                           policies::pole_error<policies::ignore_error>,
                           policies::overflow_error<policies::ignore_error>,
                           policies::evaluation_error<policies::ignore_error>>
    no_throw_policy;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double min_tail = 1e-280;  // below this, work with logarithms

bool is_probability(double p) { return p >= 0 && p <= 1; }
bool is_shape(double a) { return a > 0 && std::isfinite(a); }

/// I_x(a, b) at x = odds / (1 + odds), which keeps the digits of both x and 1 - x.
double compute_beta_cdf_at_odds(double odds, double a, double b) {
  if (std::isnan(odds) || !is_shape(a) || !is_shape(b)) return not_available;
  return odds <= 1 ? math::ibeta(a, b, odds / (1 + odds), no_throw_policy)
                   : math::ibetac(b, a, 1 / (1 + odds), no_throw_policy);
}

/// Its logarithm far in the lower tail, from the hypergeometric series (DLMF 8.17.8).
double compute_log_beta_tail(double log_odds, double a, double b) {
  const double log_rest = -std::log1p(std::exp(log_odds));
  const double log_x = log_odds + log_rest;
  const double x = std::exp(log_x);
  double sum = 1;
  double term = 1;
  for (int k = 0; term > 1e-16 * sum; ++k) {
    term *= x * (a + b + k) / (a + 1 + k);
    sum += term;
  }
  return a * log_x + b * log_rest + compute_log_gamma(a + b) - compute_log_gamma(a + 1) -
         compute_log_gamma(b) + std::log(sum);
}

/// The z whose tail is `fraction` times I_x(a, b).
double convert_beta_to_z(double log_odds, double a, double b, double fraction) {
  const double tail = fraction * compute_beta_cdf_at_odds(std::exp(log_odds), a, b);
  if (std::isnan(tail) || tail > min_tail || std::isinf(log_odds)) return compute_normal_critical(tail);
  const double log_tail = std::log(fraction) + compute_log_beta_tail(log_odds, a, b);
  double z = std::sqrt(-2 * log_tail);
  for (int step = 0; step < 5; ++step) {  // the asymptotic series of Mills' ratio, as a fixed point
    const double w = 1 / (z * z);
    const double mills = (1 - w * (1 - 3 * w * (1 - 5 * w))) / z;
    z = std::sqrt(2 * (std::log(mills) - log_tail) - std::log(2 * std::numbers::pi));
  }
  return z;
}

/// Applies `exact` to a map through a cubic table over the logarithm of the statistic.
template <class Exact>
std::vector<float> interpolate_z_values(std::span<const float> values, bool odd, Exact exact) {
  constexpr double minimum = -12;
  constexpr double per_unit = 64;
  constexpr std::size_t size = 1400;
  std::vector<double> table(size, not_available);  // filled as needed, so that small maps stay cheap
  const auto at = [&](std::size_t index) {
    if (std::isnan(table[index]))
      table[index] = exact(std::exp(minimum + static_cast<double>(index) / per_unit));
    return table[index];
  };
  std::vector<float> z(values.size());
  std::ranges::transform(values, z.begin(), [&](double value) {
    if (std::isnan(value)) return static_cast<float>(value);
    const double position = (std::log(odd ? std::abs(value) : value) - minimum) * per_unit;
    if (!(position >= 1 && position < size - 2)) return static_cast<float>(exact(value));
    const auto i = static_cast<std::size_t>(position);
    const double u = position - static_cast<double>(i);
    const double result = (u + 1) * (u - 2) * ((u - 1) * at(i) - u * at(i + 1)) / 2 +
                          u * (u - 1) * ((u + 1) * at(i + 2) - (u - 2) * at(i - 1)) / 6;
    return static_cast<float>(value < 0 ? -result : result);
  });
  return z;
}

}  // namespace

double compute_normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

double compute_normal_critical(double tail) {
  return is_probability(tail) ? std::numbers::sqrt2 * math::erfc_inv(2 * tail, no_throw_policy)
                              : not_available;
}

double compute_t_tail(double t, double df) {
  const double beyond = compute_beta_cdf_at_odds(df / (t * t), df / 2, 0.5) / 2;
  return t < 0 ? 1 - beyond : beyond;
}

double compute_t_critical(double tail, double df) {
  return tail > 0.5 ? -compute_t_critical(1 - tail, df) : std::sqrt(compute_f_critical(2 * tail, 1, df));
}

double compute_f_tail(double f, double df1, double df2) {
  return compute_beta_cdf_at_odds(f <= 0 ? infinity : df2 / (df1 * f), df2 / 2, df1 / 2);
}

double compute_f_critical(double tail, double df1, double df2) {
  if (!is_probability(tail) || !is_shape(df1) || !is_shape(df2)) return not_available;
  double rest = 0;
  const double x = math::ibeta_inv(df2 / 2, df1 / 2, tail, &rest, no_throw_policy);
  return df2 * rest / (df1 * x);
}

double compute_chi_squared_critical(double tail, double df) {
  return is_probability(tail) && is_shape(df) ? 2 * math::gamma_q_inv(df / 2, tail, no_throw_policy)
                                              : not_available;
}

double compute_beta_cdf(double x, double a, double b) {
  return is_probability(x) ? compute_beta_cdf_at_odds(x / (1 - x), a, b) : not_available;
}

double compute_gamma_cdf(double x, double shape) {
  if (std::isnan(x) || !is_shape(shape)) return not_available;
  return x == infinity ? 1 : math::gamma_p(shape, std::max(x, 0.0), no_throw_policy);
}

double compute_log_gamma(double x) { return std::isnan(x) ? x : math::lgamma(x, no_throw_policy); }

double compute_digamma(double x) { return std::isnan(x) ? x : math::digamma(x, no_throw_policy); }

double convert_t_to_z(double t, double df) {
  return std::copysign(convert_beta_to_z(std::log(df) - 2 * std::log(std::abs(t)), df / 2, 0.5, 0.5), t);
}

double convert_f_to_z(double f, double df1, double df2) {
  // Rounding can leave an F of 0 or just below, whose z would be infinite.
  const double log_odds = std::log(df2 / df1) - std::log(std::max(f, 1e-30));
  return f >= 1 ? convert_beta_to_z(log_odds, df2 / 2, df1 / 2, 1)
                : -convert_beta_to_z(-log_odds, df1 / 2, df2 / 2, 1);
}

std::vector<float> convert_t_to_z(std::span<const float> t, double df) {
  return interpolate_z_values(t, true, [&](double value) { return convert_t_to_z(value, df); });
}

std::vector<float> convert_f_to_z(std::span<const float> f, double df1, double df2) {
  return interpolate_z_values(f, false, [&](double value) { return convert_f_to_z(value, df1, df2); });
}

}  // namespace deltabold::stats
