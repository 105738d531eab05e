#include "deltabold/figures/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "deltabold/figures/text.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::figures {
namespace {

constexpr double label_size = 10.5;
constexpr double max_label_width = 120;

/// Spreads the dots across their row, the wider the more neighbours they have. Nothing is random.
Series make_scatter_row(const Sample& sample, double row) {
  std::vector<std::pair<double, std::string>> sorted;
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    if (std::isfinite(sample.values[i])) sorted.emplace_back(sample.values[i], sample.ids[i]);
  }
  std::ranges::sort(sorted);
  const bool is_dense = sorted.size() > 60;
  Series dots{.pen = {sample.colour, is_dense ? 3.2 : 5.6, is_dense ? 0.4 : 0.6}};
  if (sorted.empty()) return dots;
  const double reach = (sorted.back().first - sorted.front().first) / 16;
  const auto value_of = [](const auto& item) { return item.first; };
  std::vector<double> neighbours;
  neighbours.reserve(sorted.size());
  for (const auto& item : sorted) {
    neighbours.push_back(double(std::ranges::upper_bound(sorted, item.first + reach, {}, value_of) -
                                std::ranges::lower_bound(sorted, item.first - reach, {}, value_of) - 1));
  }
  const double max_density = std::max(3.0, std::ranges::max(neighbours));
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const double spread = std::fmod(double(i) * std::numbers::phi, 1) - 0.5;
    dots.add_point(sorted[i].first, row + 0.72 * spread * std::sqrt(neighbours[i] / max_density));
    dots.tooltips.push_back(sorted[i].second);
  }
  return dots;
}

void add_centre(Plot& plot, const std::vector<double>& values, double row, Centre centre) {
  const inference::TestResult test = inference::test_mean(values);
  const bool of_mean = centre == Centre::mean_and_interval;
  const double middle = of_mean ? stats::summarise_values(values).mean : stats::compute_quantile(values, 0.5);
  const double low = of_mean ? test.ci_low : stats::compute_quantile(values, 0.25);
  const double high = of_mean ? test.ci_high : stats::compute_quantile(values, 0.75);
  plot.series.push_back(
      {Mark::segments, {low, high, middle, middle}, {row, row, row - 0.24, row + 0.24}, {text_colour, 1.8}});
}

double measure_max_width(const std::vector<std::string>& labels) {
  double width = 0;
  for (const std::string& label : labels) width = std::max(width, estimate_text_width(label, label_size));
  return std::min(width, max_label_width);
}

/// Reading upwards, under `area`. Where columns are narrow, only some get theirs.
void label_columns(Drawing& drawing, const Box& area, const std::vector<std::string>& labels) {
  const double width = area.width / double(labels.size());
  for (std::size_t j = 0; j < labels.size(); j += std::size_t(std::ceil(10 / width))) {
    drawing.draw_text({area.x + (double(j) + 0.5) * width, area.get_bottom() + 4},
                      truncate_text(labels[j], label_size, max_label_width),
                      {Align::end, text_colour, label_size, false, -90});
  }
}

Drawing make_titled_drawing(const std::string& title, double width, double height) {
  Drawing drawing(std::max(width, std::min(estimate_text_width(title, 13), 340.0)), height, title);
  draw_title(drawing, title);
  return drawing;
}

}  // namespace

Plot make_dot_plot(const std::string& title, Axis values, const std::vector<Sample>& samples, Centre centre) {
  Plot plot{.title = title, .x = std::move(values)};
  plot.height = double(samples.size()) * (samples.size() == 1 ? 54 : samples.size() < 7 ? 36 : 24);
  for (const Sample& sample : samples) {
    const auto row = double(plot.y.categories.size());
    plot.y.categories.push_back(sample.name);
    const std::vector<double> drawn = plot.series.emplace_back(make_scatter_row(sample, row)).x;
    if (drawn.size() > 1) add_centre(plot, drawn, row, centre);
  }
  return plot;
}

Plot make_bar_plot(const std::string& title, Axis axis, const std::vector<std::string>& names,
                   const std::vector<double>& values) {
  Plot plot{.title = title, .x = std::move(axis), .y = {.categories = names}};
  plot.height = double(names.size()) * (names.size() < 7 ? 36 : 24);
  for (std::size_t i = 0; i < names.size(); ++i)
    plot.series.push_back(
        {Mark::segments, {0, values[i]}, {double(i), double(i)}, {get_category_colour(i), 16}});
  return plot;
}

void add_regression(Plot& plot, const std::vector<double>& x, const std::vector<double>& y, Colour colour) {
  Series pairs;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isfinite(x[i]) && std::isfinite(y[i])) pairs.add_point(x[i], y[i]);
  }
  const double r = stats::compute_pearson(pairs.x, pairs.y).r;
  const auto n = double(pairs.x.size());
  if (std::isnan(r) || n < 3) return;
  const stats::Summary of_x = stats::summarise_values(pairs.x);
  const stats::Summary of_y = stats::summarise_values(pairs.y);
  const double residual_sd = of_y.sd * std::sqrt(std::max(0.0, 1 - r * r) * (n - 1) / (n - 2));
  const double critical = stats::compute_t_critical(0.025, n - 2);
  const auto [low, high] = std::ranges::minmax(pairs.x);
  constexpr int steps = 24;
  Curve fit{.pen = {colour, 1.6}};
  for (int step = 0; step <= steps; ++step) {
    const double z = (fit.x.emplace_back(std::lerp(low, high, double(step) / steps)) - of_x.mean) / of_x.sd;
    fit.mean.push_back(of_y.mean + r * z * of_y.sd);
    fit.error.push_back(critical * residual_sd * std::sqrt(1 / n + z * z / (n - 1)));
  }
  add_band(plot, fit);
}

void add_band(Plot& plot, const Curve& curve) {
  std::vector<std::size_t> known(curve.x.size());
  std::iota(known.begin(), known.end(), 0);
  std::erase_if(known, [&](std::size_t i) { return !std::isfinite(curve.mean[i] + curve.error[i]); });
  Series band{.mark = Mark::area, .pen = {curve.pen.colour, 0, 0.17}};
  for (const std::size_t i : known) band.add_point(curve.x[i], curve.mean[i] + curve.error[i]);
  std::ranges::reverse(known);
  for (const std::size_t i : known) band.add_point(curve.x[i], curve.mean[i] - curve.error[i]);
  plot.series.push_back(std::move(band));
  plot.series.push_back({Mark::line, curve.x, curve.mean, curve.pen, curve.name});
}

void add_error_bars(Plot& plot, const Curve& curve) {
  Series bars{.mark = Mark::segments, .pen = {curve.pen.colour, 1.2}};
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    bars.add_point(curve.x[i], curve.mean[i] - curve.error[i]);
    bars.add_point(curve.x[i], curve.mean[i] + curve.error[i]);
  }
  plot.series.push_back(std::move(bars));
  plot.series.push_back(
      {Mark::dots, curve.x, curve.mean, {curve.pen.colour, curve.x.size() > 20 ? 3.5 : 6}, curve.name});
}

Drawing draw_heat_map(const Matrix& matrix, const Ramp& ramp, double low, double high,
                      const std::string& unit) {
  const auto rows = double(matrix.rows.size());
  const auto columns = double(matrix.columns.size());
  const double cell = std::min(34.0, 380 / std::max(rows, columns));
  const Box area{measure_max_width(matrix.rows) + 6, 24, cell * columns, cell * rows};
  const Box bar{area.get_right() + 10, area.y + 14, 9, std::clamp(area.height - 14, 30.0, 110.0)};
  Drawing drawing = make_titled_drawing(
      matrix.title, bar.get_right() + 34,
      std::max(area.get_bottom(), bar.get_bottom()) + measure_max_width(matrix.columns) + 8);
  for (std::size_t index = 0; index < matrix.values.size(); ++index) {
    const double value = matrix.values[index];
    const std::size_t column = index / matrix.rows.size();
    const Box box{area.x + cell * double(column), area.y + cell * double(index % matrix.rows.size()),
                  0.96 * cell, 0.96 * cell};
    const Colour colour =
        std::isnan(value) ? light_grey : ramp.interpolate_colour((value - low) / (high - low));
    drawing.draw_box(box, colour);
    if (cell < 28) continue;
    drawing.draw_text({box.x + box.width / 2, box.y + box.height / 2},
                      std::isnan(value) ? "n/a" : fmt::format("{:.2f}", std::abs(value) < 0.005 ? 0 : value),
                      {Align::middle, colour.is_dark() ? white : text_colour, 10});
  }
  for (std::size_t i = 0; i < matrix.rows.size(); i += std::size_t(std::ceil(10 / cell))) {
    drawing.draw_text({area.x - 4, area.y + (double(i) + 0.5) * cell},
                      truncate_text(matrix.rows[i], label_size, max_label_width),
                      {Align::end, text_colour, label_size});
  }
  label_columns(drawing, area, matrix.columns);
  drawing.draw_text({bar.x, area.y + 4}, unit, {.size = label_size});
  draw_colour_bar(drawing, bar, ramp, fmt::format("{:g}", low), fmt::format("{:g}", high));
  return drawing;
}

Drawing draw_design_matrix(const Matrix& matrix) {
  constexpr int levels = 64;
  const std::size_t columns = matrix.columns.size();
  const std::size_t scans = matrix.values.size() / columns;
  const Box area{36, 24, std::min(30 * double(columns), 600.0), 260};
  // Viewers smooth what they stretch, which would blend neighbouring columns.
  const auto repeats = std::size_t(std::ceil(area.width / double(columns)));
  Raster raster{int(columns * repeats), int(scans), Ramp{{black, white}}.sample_levels(levels),
                std::vector<std::uint8_t>(matrix.values.size() * repeats)};
  for (std::size_t j = 0; j < columns; ++j) {
    const auto column = std::span(matrix.values).subspan(j * scans, scans);
    const auto [low, high] = std::ranges::minmax(column);
    for (std::size_t i = 0; i < scans; ++i) {
      const double fraction = high > low ? (column[i] - low) / (high - low) : high == 0 ? 0.5 : 0.9;
      std::fill_n(&raster.pixels[(i * columns + j) * repeats], repeats, std::lround(fraction * (levels - 1)));
    }
  }
  Drawing drawing = make_titled_drawing(matrix.title, area.get_right() + 6,
                                        area.get_bottom() + measure_max_width(matrix.columns) + 8);
  drawing.draw_image(area, raster);
  label_columns(drawing, area, matrix.columns);
  drawing.draw_text({area.x - 4, area.y + 5}, "1", {Align::end, text_colour, label_size});
  drawing.draw_text({area.x - 4, area.get_bottom() - 5}, std::to_string(scans),
                    {Align::end, text_colour, label_size});
  drawing.draw_text({area.x - 14, area.y + area.height / 2}, "Scan", {.align = Align::middle, .angle = -90});
  return drawing;
}

}  // namespace deltabold::figures
