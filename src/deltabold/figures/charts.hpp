#pragma once

#include <string>
#include <vector>

#include "deltabold/figures/plot.hpp"

/// The kinds of chart that the report uses. NaN is missing.
namespace deltabold::figures {

/// A value for each of some people.
struct Sample {
  std::string name;
  Colour colour = get_category_colour(0);
  std::vector<double> values;
  /// Whose they are.
  std::vector<std::string> ids;
};

enum class Centre { mean_and_interval, median_and_quartiles };

/// A row of dots for each sample, with its centre in black. The interval is of 95%.
Plot make_dot_plot(const std::string& title, Axis values, const std::vector<Sample>& samples,
                   Centre centre = Centre::mean_and_interval);

Plot make_bar_plot(const std::string& title, Axis axis, const std::vector<std::string>& names,
                   const std::vector<double>& values);

/// The least-squares line of y on x, and its 95% confidence band. Nothing if there is no such line.
void add_regression(Plot& plot, const std::vector<double>& x, const std::vector<double>& y, Colour colour);

struct Curve {
  std::string name;
  Pen pen;
  std::vector<double> x;
  std::vector<double> mean;
  /// Drawn to either side of the mean.
  std::vector<double> error;
};

/// A line in a band.
void add_band(Plot& plot, const Curve& curve);
/// Dots with error bars.
void add_error_bars(Plot& plot, const Curve& curve);

struct Matrix {
  std::string title;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  /// Column after column.
  std::vector<double> values;
};

/// A square for each value, in which it is also written where there is room. `unit` names the colour bar.
Drawing draw_heat_map(const Matrix& matrix, const Ramp& ramp, double low, double high,
                      const std::string& unit);

/// A row per scan, in grey, with each column scaled to its own range. `rows` is not used.
Drawing draw_design_matrix(const Matrix& matrix);

}  // namespace deltabold::figures
