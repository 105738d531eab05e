#include "deltabold/figures/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "deltabold/core/missing.hpp"
#include "deltabold/figures/text.hpp"

namespace deltabold::figures {
namespace {

constexpr double tick_size = 10.5;
constexpr double line_height = 15;

struct Tick {
  double value = 0;
  std::string label;
};

Tick make_number_tick(double value) {
  const std::string digits = fmt::format("{:.10g}", std::abs(value));
  return {value, value < 0 ? "−" + digits : digits};
}

/// An axis's range and ticks.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<Series>& all, std::vector<double> Series::*values,
        double max_tick_count)
      : logarithmic_(axis.logarithmic) {
    if (!axis.categories.empty()) {
      const std::size_t count = axis.categories.size();
      const auto every = std::size_t(std::ceil(double(count) / (4 * max_tick_count)));
      for (std::size_t i = 0; i < count; i += every) ticks_.push_back({double(i), axis.categories[i]});
      low_ = -0.5;
      high_ = double(count) - 0.5;
      return;
    }
    extend_range(axis.includes);
    for (const Series& series : all) extend_range(series.*values);
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    const double margin = high_ - low_ > 1e-7 * size ? 0.05 * (high_ - low_) : size > 0 ? 0.1 * size : 1;
    low_ -= margin;
    high_ += margin;
    if (logarithmic_) add_logarithmic_ticks();
    if (ticks_.size() < 2) add_even_ticks(max_tick_count);
  }

  const std::vector<Tick>& get_ticks() const { return ticks_; }
  /// From 0 at the low end to 1 at the high end.
  double to_fraction(double value) const { return (transform_value(value) - low_) / (high_ - low_); }
  bool contains_value(double value) const { return to_fraction(value) >= 0 && to_fraction(value) <= 1; }

  double measure_max_label_width() const {
    double width = 0;
    for (const Tick& tick : ticks_) width = std::max(width, estimate_text_width(tick.label, tick_size));
    return width;
  }

 private:
  double transform_value(double value) const { return logarithmic_ ? std::log10(value) : value; }

  void extend_range(const std::vector<double>& values) {
    for (const double value : values) {
      if (!(std::abs(transform_value(value)) < 1e300)) continue;
      low_ = std::min(low_, transform_value(value));
      high_ = std::max(high_, transform_value(value));
    }
  }

  void add_logarithmic_ticks() {
    const int every = 1 + int(high_ - low_) / 5;
    for (int power = int(std::floor(low_)); power <= high_; power += every) {
      for (const double factor : {1, 2, 5}) {
        const double value = factor * std::pow(10, power);
        if (contains_value(value) && (factor == 1 || high_ - low_ < 2.2))
          ticks_.push_back(make_number_tick(value));
      }
    }
  }

  /// At the smallest step of 1, 2 or 5 times a power of ten that gives no more than `max_count`.
  void add_even_ticks(double max_count) {
    const double low = logarithmic_ ? std::pow(10, low_) : low_;
    const double high = logarithmic_ ? std::pow(10, high_) : high_;
    const double min_step = (high - low) / max_count;
    const double unit = std::pow(10, std::floor(std::log10(min_step)));
    const double step = unit * (min_step <= unit       ? 1
                                : min_step <= 2 * unit ? 2
                                : min_step <= 5 * unit ? 5
                                                       : 10);
    ticks_.clear();
    for (auto count = std::llround(std::ceil(low / step)); step > 0 && double(count) * step <= high; ++count)
      ticks_.push_back(make_number_tick(double(count) * step));
  }

  bool logarithmic_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  std::vector<Tick> ticks_;
};

Drawing draw_heading(const Plot& plot) {
  std::vector<std::pair<std::string, Pen>> named;
  for (const Series& series : plot.series) {
    if (!series.name.empty()) named.emplace_back(series.name, series.pen);
  }
  const Drawing legend = draw_legend(named, plot.width);
  double y = plot.title.empty() ? 0 : line_height + 2;
  Drawing heading(plot.width, y + line_height * double(plot.notes.size()) + legend.get_height() + 6);
  draw_title(heading, plot.title);
  for (const std::string& note : plot.notes) {
    heading.draw_text({0, y + 7}, truncate_text(note, tick_size, plot.width),
                      {.colour = grey, .size = tick_size});
    y += line_height;
  }
  heading.embed_drawing(legend, {0, y});
  return heading;
}

/// The plot's layout.
class Frame {
 public:
  Frame(const Plot& plot, double top)
      : plot_(plot),
        y_(plot.y, plot.series, &Series::y, std::max(plot.height / 28, 4.0)),
        label_width_(std::min(std::max(y_.measure_max_label_width(), plot.y.categories.empty() ? 24.0 : 0),
                              0.45 * plot.width)),
        area_{label_width_ + (plot.y.label.empty() ? 8 : 24), top, 0, plot.height},
        x_(plot.x, plot.series, &Series::x, std::max((plot.width - area_.x) / 44, 4.5)) {
    area_.width = plot.width - area_.x - 12;
    slanted_ = (x_.measure_max_label_width() + 4) * double(x_.get_ticks().size()) > area_.width;
  }

  double get_bottom() const {
    return area_.get_bottom() + get_tick_labels_height() + (plot_.x.label.empty() ? 2 : 18);
  }

  void draw_axes(Drawing& drawing) const {
    const Pen axis{grey};
    drawing.draw_line(
        {{area_.x, area_.y}, {area_.x, area_.get_bottom()}, {area_.get_right(), area_.get_bottom()}}, axis);
    for (const Tick& tick : x_.get_ticks()) {
      const Position foot{to_pixel_x(tick.value), area_.get_bottom()};
      drawing.draw_line({foot, {foot.x, foot.y + 3}}, axis);
      drawing.draw_text(
          {foot.x, foot.y + (slanted_ ? 8 : 12)}, truncate_text(tick.label, tick_size, max_slanted_width),
          {slanted_ ? Align::end : Align::middle, text_colour, tick_size, false, slanted_ ? -50.0 : 0});
    }
    for (const Tick& tick : y_.get_ticks()) {
      const Position foot{area_.x, to_pixel_y(tick.value)};
      if (!tick.label.empty()) drawing.draw_line({foot, {foot.x - 3, foot.y}}, axis);
      drawing.draw_text({foot.x - 6, foot.y}, truncate_text(tick.label, tick_size, label_width_ + 1),
                        {Align::end, text_colour, tick_size});
    }
    const std::string label = truncate_text(plot_.x.label, 11, plot_.width);
    const double centre =
        std::min(area_.x + area_.width / 2, plot_.width - estimate_text_width(label, 11) / 2);
    drawing.draw_text({centre, get_bottom() - 9}, label, {Align::middle});
    drawing.draw_text({7, area_.y + area_.height / 2}, truncate_text(plot_.y.label, 11, area_.height + 20),
                      {.align = Align::middle, .angle = -90});

    const Pen dashes{grey, 0.8, 1, true};
    if (const std::optional<double> at = plot_.x.reference; at && x_.contains_value(*at))
      drawing.draw_line({{to_pixel_x(*at), area_.y}, {to_pixel_x(*at), area_.get_bottom()}}, dashes);
    if (const std::optional<double> at = plot_.y.reference; at && y_.contains_value(*at))
      drawing.draw_line({{area_.x, to_pixel_y(*at)}, {area_.get_right(), to_pixel_y(*at)}}, dashes);
  }

  void draw_series(Drawing& drawing, const Series& series) const {
    std::vector<Position> positions;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      positions.push_back({to_pixel_x(series.x[i]), to_pixel_y(series.y[i])});
      if (series.mark == Mark::segments && i % 2 == 1) positions.push_back({not_available, not_available});
    }
    if (series.mark == Mark::dots) return drawing.draw_dots(positions, series.pen, series.tooltips);
    if (series.mark == Mark::area) return drawing.draw_area(positions, series.pen.colour, series.pen.opacity);
    drawing.draw_line(positions, series.pen);
  }

 private:
  static constexpr double max_slanted_width = 90;

  double to_pixel_x(double value) const { return area_.x + area_.width * x_.to_fraction(value); }
  double to_pixel_y(double value) const {
    return area_.y +
           area_.height * (plot_.y.categories.empty() ? 1 - y_.to_fraction(value) : y_.to_fraction(value));
  }
  double get_tick_labels_height() const {
    return slanted_ ? 14 + 0.77 * std::min(x_.measure_max_label_width(), max_slanted_width) : 19;
  }

  const Plot& plot_;
  Scale y_;
  double label_width_;
  Box area_;
  Scale x_;
  bool slanted_ = false;
};

}  // namespace

Drawing draw_plot(const Plot& plot) {
  const Drawing heading = draw_heading(plot);
  const Frame frame(plot, heading.get_height());
  Drawing drawing(plot.width, frame.get_bottom(), plot.title.empty() ? plot.x.label : plot.title);
  drawing.embed_drawing(heading, {});
  frame.draw_axes(drawing);
  for (const Series& series : plot.series) frame.draw_series(drawing, series);
  return drawing;
}

Drawing draw_legend(const std::vector<std::pair<std::string, Pen>>& entries, double width) {
  constexpr double key = 18;
  Drawing rows(width, 0);
  Position next{0, line_height / 2};
  for (const auto& [name, pen] : entries) {
    const std::string label = truncate_text(name, tick_size, width - key);
    const double length = key + estimate_text_width(label, tick_size);
    if (next.x > 0 && next.x + length > width) next = {0, next.y + line_height};
    rows.draw_line({next, {next.x + key - 4, next.y}},
                   {pen.colour, std::clamp(pen.width, 2.0, 8.0), 1, pen.dashed});
    rows.draw_text({next.x + key, next.y}, label, {.size = tick_size});
    next.x += length + 12;
  }
  Drawing legend(width, entries.empty() ? 0 : next.y + line_height / 2);
  legend.embed_drawing(rows, {});
  return legend;
}

}  // namespace deltabold::figures
