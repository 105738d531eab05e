#include "deltabold/figures/drawing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "deltabold/figures/text.hpp"

namespace deltabold::figures {
namespace {

std::string format_coordinate(double value) { return fmt::format("{:g}", std::round(value * 100) / 100); }

/// One with an empty value is left out.
struct Attribute {
  Attribute(std::string_view key, std::string_view text) : name(key), value(escape_markup(text)) {}
  Attribute(std::string_view key, double number) : name(key), value(format_coordinate(number)) {}

  std::string_view name;
  std::string value;
};

std::string format_element(std::string_view name, std::initializer_list<Attribute> attributes,
                           std::string_view content = "") {
  std::string text = fmt::format("<{}", name);
  for (const Attribute& attribute : attributes) {
    if (!attribute.value.empty()) text += fmt::format(" {}=\"{}\"", attribute.name, attribute.value);
  }
  return text + (content.empty() ? "/>" : fmt::format(">{}</{}>", content, name));
}

bool is_finite(Position position) { return std::isfinite(position.x) && std::isfinite(position.y); }

std::string format_path(const std::vector<Position>& positions) {
  std::string steps;
  bool joined = false;
  for (const Position position : positions) {
    if (is_finite(position))
      steps += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', position.x, position.y);
    joined = is_finite(position);
  }
  return steps;
}

}  // namespace

void Drawing::draw_line(const std::vector<Position>& positions, const Pen& pen) {
  body_ += format_element("path", {{"d", format_path(positions)},
                                   {"fill", "none"},
                                   {"stroke", pen.colour.to_hex()},
                                   {"stroke-width", pen.width},
                                   {"stroke-opacity", pen.opacity < 1 ? format_coordinate(pen.opacity) : ""},
                                   {"stroke-dasharray", pen.dashed ? "4 3" : ""}});
}

void Drawing::draw_area(const std::vector<Position>& outline, Colour colour, double opacity) {
  body_ += format_element(
      "path", {{"d", format_path(outline)}, {"fill", colour.to_hex()}, {"fill-opacity", opacity}});
}

void Drawing::draw_box(const Box& box, Colour colour) {
  body_ += format_element(
      "rect",
      {{"x", box.x}, {"y", box.y}, {"width", box.width}, {"height", box.height}, {"fill", colour.to_hex()}});
}

void Drawing::draw_dots(const std::vector<Position>& positions, const Pen& pen,
                        std::span<const std::string> tooltips) {
  std::string circles;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!is_finite(positions[i])) continue;
    circles +=
        format_element("circle", {{"cx", positions[i].x}, {"cy", positions[i].y}, {"r", pen.width / 2}},
                       tooltips.empty() ? "" : format_element("title", {}, escape_markup(tooltips[i])));
  }
  body_ += format_element("g", {{"fill", pen.colour.to_hex()}, {"fill-opacity", pen.opacity}}, circles);
}

void Drawing::draw_text(Position at, std::string_view text, const Font& font) {
  static constexpr std::array anchors{"", "middle", "end"};
  if (text.empty()) return;
  const std::string turn =
      fmt::format("rotate({} {} {})", font.angle, format_coordinate(at.x), format_coordinate(at.y));
  body_ += format_element("text",
                          {{"x", at.x},
                           {"y", at.y + 0.35 * font.size},
                           {"font-size", font.size},
                           {"fill", font.colour.to_hex()},
                           {"text-anchor", anchors.at(std::size_t(font.align))},
                           {"font-weight", font.bold ? "bold" : ""},
                           {"transform", font.angle != 0 ? turn : ""}},
                          escape_markup(text));
}

void Drawing::draw_image(const Box& box, const Raster& raster) {
  body_ += format_element("image",
                          {{"x", box.x},
                           {"y", box.y},
                           {"width", box.width},
                           {"height", box.height},
                           {"preserveAspectRatio", "none"},
                           {"xlink:href", "data:image/png;base64," + encode_base64(raster.encode_png())}});
}

void Drawing::embed_drawing(const Drawing& other, Position at) {
  body_ += format_element(
      "g", {{"transform", fmt::format("translate({} {})", format_coordinate(at.x), format_coordinate(at.y))}},
      other.body_);
}

std::string Drawing::to_svg() const {
  return format_element(
      "svg",
      {{"xmlns", "http://www.w3.org/2000/svg"},
       {"xmlns:xlink", "http://www.w3.org/1999/xlink"},
       {"width", width_},
       {"height", height_},
       {"viewBox", fmt::format("0 0 {} {}", format_coordinate(width_), format_coordinate(height_))},
       {"font-family", "Helvetica, Arial, sans-serif"},
       {"stroke-linejoin", "round"},
       {"role", "img"},
       {"aria-label", title_}},
      body_);
}

Drawing arrange_panels(std::span<const Drawing> panels, double max_width) {
  constexpr double gap = 12;
  std::vector<Position> corners;
  Position next{gap, gap};
  Position size;
  for (const Drawing& panel : panels) {
    if (next.x > gap && next.x + panel.get_width() + gap > max_width) next = {gap, size.y};
    corners.push_back(next);
    next.x += panel.get_width() + gap;
    size = {std::max(size.x, next.x), std::max(size.y, next.y + panel.get_height() + gap)};
  }
  Drawing whole(size.x, size.y);
  whole.draw_box({0, 0, size.x, size.y}, white);
  for (std::size_t i = 0; i < panels.size(); ++i) whole.embed_drawing(panels[i], corners[i]);
  return whole;
}

void draw_title(Drawing& drawing, const std::string& title) {
  // Bold type is about as wide as plain type one size up.
  drawing.draw_text({0, 8}, truncate_text(title, 13, drawing.get_width()), {.size = 12, .bold = true});
}

void draw_colour_bar(Drawing& drawing, const Box& box, const Ramp& ramp, std::string_view bottom,
                     std::string_view top) {
  constexpr int levels = 32;
  Raster strip{1, levels, ramp.sample_levels(levels)};
  for (int level = levels - 1; level >= 0; --level) strip.pixels.push_back(level);
  drawing.draw_image(box, strip);
  drawing.draw_text({box.get_right() + 3, box.y + 4}, top, {.size = 10});
  drawing.draw_text({box.get_right() + 3, box.get_bottom() - 4}, bottom, {.size = 10});
}

}  // namespace deltabold::figures
