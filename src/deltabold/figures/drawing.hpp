#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltabold/figures/raster.hpp"

namespace deltabold::figures {

/// In pixels from the top left.
struct Position {
  double x = 0;
  double y = 0;
};

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  double get_right() const { return x + width; }
  double get_bottom() const { return y + height; }
};

struct Pen {
  Colour colour = text_colour;
  double width = 1;
  double opacity = 1;
  bool dashed = false;
};

enum class Align { start, middle, end };

struct Font {
  Align align = Align::start;
  Colour colour = text_colour;
  double size = 11;
  bool bold = false;
  /// Clockwise, in degrees.
  double angle = 0;
};

/// A vector picture, which is written as SVG.
class Drawing {
 public:
  Drawing(double width, double height, std::string title = "")
      : width_(width), height_(height), title_(std::move(title)) {}

  double get_width() const { return width_; }
  double get_height() const { return height_; }

  /// A spot that is not finite leaves a gap.
  void draw_line(const std::vector<Position>& positions, const Pen& pen);
  void draw_area(const std::vector<Position>& outline, Colour colour, double opacity);
  void draw_box(const Box& box, Colour colour);
  /// As wide as the pen. A browser shows each one's tip, if there are tips, under the pointer.
  void draw_dots(const std::vector<Position>& positions, const Pen& pen,
                 std::span<const std::string> tooltips = {});
  /// Centred on `at.y`.
  void draw_text(Position at, std::string_view text, const Font& font = {});
  /// Stretched over `box`.
  void draw_image(const Box& box, const Raster& raster);
  void embed_drawing(const Drawing& other, Position at);

  std::string to_svg() const;

 private:
  double width_;
  double height_;
  std::string title_;
  std::string body_;
};

/// In rows from left to right, on white.
Drawing arrange_panels(std::span<const Drawing> panels, double max_width);

/// In bold at the top left, shortened to the drawing's width.
void draw_title(Drawing& drawing, const std::string& title);

/// A vertical bar from `bottom` to `top`, which are written on its right.
void draw_colour_bar(Drawing& drawing, const Box& box, const Ramp& ramp, std::string_view bottom,
                     std::string_view top);

}  // namespace deltabold::figures
