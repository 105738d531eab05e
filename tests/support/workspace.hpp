#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "deltabold/io/table.hpp"
#include "tests/support/program.hpp"

namespace deltabold::test {

/// A folder in which a test lays out a small study and runs the program on it. Results go to out/.
class Workspace : public TemporaryDirectory {
 public:
  /// Writes `config` as study.yaml, runs the command on it, and returns the log.
  std::string run_command(const std::string& config, const std::string& command = "regressors") const;
  /// The same for a command that must end with status 2 and write nothing.
  std::string expect_input_error(const std::string& config, const std::string& command = "regressors") const;

  /// A table whose cells are given with spaces between them.
  void write_table(const std::string& relative, std::string text) const;
  /// Noise around 100, on a grid of 4 x 4 x 4.
  void write_bold(const std::string& relative, std::size_t scans, double tr = 2) const;

  io::Table read_result(const std::string& relative) const {
    return io::read_table(*this / "out" / relative);
  }
  /// The matrix of one run, in the design named d.
  io::Table read_design(const std::string& stem = "sub-01") const;
};

/// The canonical response from its closed form, scaled to peak at 1.
double compute_canonical_response(double seconds);

/// What impulses give at `start`, `start + tr` and so on. Without heights, each is 1.
std::vector<double> make_impulse_regressor(const std::vector<double>& onsets,
                                           const std::vector<double>& heights, std::size_t scans,
                                           double start = 1, double tr = 2);

/// The default allows for the interpolation in continuous-time convolution.
testing::Matcher<std::vector<double>> is_close_to(const std::vector<double>& expected,
                                                  double tolerance = 1e-5);

/// Text that holds each of `parts`.
testing::Matcher<std::string> contains_substrings(const std::vector<std::string>& parts);

}  // namespace deltabold::test
