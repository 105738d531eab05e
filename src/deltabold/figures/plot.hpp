#pragma once

#include <optional>
#include <string>
#include <vector>

#include "deltabold/figures/drawing.hpp"

/// Plots on two axes. Values that are not finite are left out.
namespace deltabold::figures {

struct Axis {
  std::string label;
  /// Names for the positions 0, 1, ..., from the left or from the top.
  std::vector<std::string> categories;
  /// Values that the axis takes in, whatever the data are.
  std::vector<double> includes;
  /// Where a dashed line crosses the plot, if the axis reaches that far.
  std::optional<double> reference;
  bool logarithmic = false;
};

enum class Mark {
  dots,
  line,
  /// A line from each even point to the next.
  segments,
  area,
};

struct Series {
  Mark mark = Mark::dots;
  std::vector<double> x;
  std::vector<double> y;
  Pen pen;
  /// Puts it in the legend.
  std::string name;
  /// For dots: none, or one each.
  std::vector<std::string> tooltips;

  void add_point(double x_value, double y_value) {
    x.push_back(x_value);
    y.push_back(y_value);
  }
};

struct Plot {
  std::string title;
  /// Lines of small text under the title.
  std::vector<std::string> notes;
  Axis x;
  Axis y;
  std::vector<Series> series;
  double width = 310;
  /// Of the area between the axes.
  double height = 170;
};

Drawing draw_plot(const Plot& plot);

/// Coloured squares with their names, in rows no wider than `width`.
Drawing draw_legend(const std::vector<std::pair<std::string, Pen>>& entries, double width);

}  // namespace deltabold::figures
