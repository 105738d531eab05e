#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using Series = std::vector<double>;

constexpr std::size_t scans = 100;

double compute_dot_product(const Series& a, const Series& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Series remove_projection(Series series, const Series& part) {
  const double weight = compute_dot_product(series, part) / compute_dot_product(part, part);
  for (std::size_t scan = 0; scan < scans; ++scan) series[scan] -= weight * part[scan];
  return series;
}

/// Without its mean and that many discrete cosines.
Series filter_series(Series series, int cosines) {
  for (int k = 0; k <= cosines; ++k) {
    Series cosine(scans);
    for (std::size_t scan = 0; scan < scans; ++scan)
      cosine[scan] = std::cos(std::numbers::pi * k * (double(scan) + 0.5) / scans);
    series = remove_projection(series, cosine);
  }
  return series;
}

TEST(Diagnostics, UseConvolvedAndFilteredRegressors) {
  const Workspace workspace;
  Series onsets, trend;
  std::string events = "onset duration\n";
  for (int trial = 0; trial < 41; ++trial) {
    events += std::to_string(4 * trial) + " 0\n";
    onsets.push_back(4 * trial);
    trend.push_back(trial - 20);
  }
  workspace.write_table("events.tsv", events);
  const std::string log = workspace.run_command(
      "dataset: {events: events.tsv, tr: 2, scans: 100, start_time: 1}\n"
      "designs: {d: {events: {e: {modulators: {slow: trial}}}}}");

  // In 200 s, three cosines have periods over 128 s.
  const Series slow = make_impulse_regressor(onsets, trend, scans);
  const Series a = filter_series(make_impulse_regressor(onsets, {}, scans), 3), b = filter_series(slow, 3);
  const double r =
      compute_dot_product(a, b) / std::sqrt(compute_dot_product(a, a) * compute_dot_product(b, b));
  const double removed =
      1 - compute_dot_product(b, b) / compute_dot_product(filter_series(slow, 0), filter_series(slow, 0));
  const io::Table table = workspace.read_result("designs/d/sub-01/sub-01_diagnostics.tsv");
  // Convolution interpolates, to within 1e-5.
  EXPECT_THAT(workspace.read_result("designs/d/sub-01/sub-01_correlations.tsv").get_numbers("r"),
              is_close_to({r}));
  EXPECT_THAT(table.get_numbers("vif"), is_close_to(Series(2, 1 / (1 - r * r)), 1e-4));
  EXPECT_NEAR(table.get_numbers("high_pass_removed")[1], removed, 1e-5);
  EXPECT_THAT(log, contains_substrings({"d.slow loses over 60% of its variance"}));
}

}  // namespace
}  // namespace deltabold::test
