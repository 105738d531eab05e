#pragma once

#include <span>
#include <vector>

/// A "tail" is the probability above a value, and a "critical" value is the one with that tail.
/// Nothing here throws: NaN, or a parameter out of range, gives NaN.
namespace deltabold::stats {

double compute_normal_tail(double z);
double compute_normal_critical(double tail);
double compute_t_tail(double t, double df);
double compute_t_critical(double tail, double df);
double compute_f_tail(double f, double df1, double df2);
double compute_f_critical(double tail, double df1, double df2);
double compute_chi_squared_critical(double tail, double df);

double compute_beta_cdf(double x, double a, double b);
/// At scale 1.
double compute_gamma_cdf(double x, double shape);
/// Unlike std::lgamma, safe to call from several threads.
double compute_log_gamma(double x);
double compute_digamma(double x);

/// The z with the same tail. Finite for any finite statistic, even where the tail underflows.
double convert_t_to_z(double t, double df);
double convert_f_to_z(double f, double df1, double df2);

/// The same for a whole map, by interpolation: exact to single precision, and far faster.
std::vector<float> convert_t_to_z(std::span<const float> t, double df);
std::vector<float> convert_f_to_z(std::span<const float> f, double df1, double df2);

}  // namespace deltabold::stats
