#include "deltabold/figures/brain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/figures/plot.hpp"
#include "deltabold/figures/text.hpp"
#include "deltabold/space/smoothing.hpp"

namespace deltabold::figures {
namespace {

using Kind = Overlay::Kind;

/// The palette holds this many greys, then one or two ramps of as many colours.
constexpr int levels = 48;

/// A view along one axis, as pixels over the anatomy's box.
struct View {
  static constexpr int pixels_per_voxel = 2;

  View(const io::Grid& anatomy, int along)
      : grid(anatomy),
        depth(along),
        across(along == 0 ? 1 : 0),
        up(along == 2 ? 1 : 2),
        width(pixels_per_voxel * (grid.shape[across] - 1)),
        height(pixels_per_voxel * (grid.shape[up] - 1)),
        pixel_mm(grid.affine[0][0] / pixels_per_voxel) {}

  /// The centre of a pixel.
  io::Point to_world(int pixel, double depth_mm) const {
    const int row = pixel / width;
    io::Point mm{};
    mm[depth] = depth_mm;
    mm[across] = grid.affine[across][3] + (pixel % width + 0.5) * pixel_mm;
    mm[up] = grid.affine[up][3] + (height - row - 0.5) * pixel_mm;
    return mm;
  }

  Position to_pixels(const io::Point& mm) const {
    return {(mm[across] - grid.affine[across][3]) / pixel_mm,
            height - (mm[up] - grid.affine[up][3]) / pixel_mm};
  }

  Raster make_blank_raster() const {
    return {width, height, {}, std::vector<std::uint8_t>(std::size_t(width) * height)};
  }

  const io::Grid& grid;
  int depth;
  int across;
  int up;
  int width;
  int height;
  double pixel_mm;
};

std::uint8_t to_colour_level(double fraction) {
  return std::uint8_t(std::lround(std::clamp(fraction, 0.0, 1.0) * (levels - 1)));
}

bool is_drawn(float value) { return value != 0 && !std::isnan(value); }

std::vector<Colour> make_palette(const Overlay& overlay) {
  std::vector<Colour> palette = Ramp{{black, white}}.sample_levels(levels);
  const auto add_ramp = [&](const Ramp& ramp) {
    std::ranges::copy(ramp.sample_levels(levels), std::back_inserter(palette));
  };
  if (overlay.kind == Kind::magnitude) add_ramp(make_sequential_ramp());
  if (overlay.kind == Kind::signed_statistic) {
    add_ramp(make_warm_ramp());
    add_ramp(make_cool_ramp());
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(overlay.labels.size(), levels); ++i)
    palette.push_back(overlay.labels[i].second);
  return palette;
}

std::uint8_t get_colour_index(const Overlay& overlay, float value) {
  if (overlay.kind == Kind::labels) return levels + (int(value) - 1) % levels;
  const bool cool = overlay.kind == Kind::signed_statistic && value < 0;
  const double fraction =
      ((cool ? -value : value) - overlay.low) / std::max(overlay.high - overlay.low, 1e-12);
  return (cool ? 2 : 1) * levels + to_colour_level(fraction);
}

/// White around the brain, a line at its edge, and darker within where the tissue is dark.
Raster draw_outline(const Anatomy& anatomy, const View& view) {
  io::Grid flat = view.grid;
  flat.shape[view.depth] = 1;
  io::Image thickness{flat, 1, std::vector<float>(flat.size())};
  io::Image cover = thickness;
  for (std::size_t i = 0; i < view.grid.size(); ++i) {
    const float inside = anatomy.brain.values[i];
    if (inside == 0) continue;
    io::Voxel at = view.grid.get_voxel(i);
    at[view.depth] = 0;
    const std::size_t index = flat.get_index(at);
    thickness.values[index] += inside * (1.05F - anatomy.brightness.values[i]);
    cover.values[index] = std::max(cover.values[index], inside);
  }
  // The blur takes the steps of coarse voxels out of the edge.
  cover.values =
      space::Smoother(space::make_full_mask(flat), {3.5 * flat.affine[0][0]}).smooth_volume(cover.values);
  const double thickest = std::max(std::ranges::max(thickness.values), 1e-6F);
  const Sampler shade(thickness);
  const Sampler covered(cover);
  Raster raster = view.make_blank_raster();
  for (int pixel = 0; pixel < view.width * view.height; ++pixel) {
    const io::Point mm = view.to_world(pixel, flat.affine[view.depth][3]);
    const double inside = covered.sample_interpolated(mm);
    const double edge = std::max(0.0, 1 - std::abs(inside - 0.5) / 0.17);
    const double fill = inside < 0.5 ? 1 : 0.98 - 0.17 * shade.sample_interpolated(mm) / thickest;
    raster.pixels[pixel] = to_colour_level(std::lerp(fill, 0.45, edge));
  }
  return raster;
}

void project_overlay(const Overlay& overlay, const View& view, Raster& raster) {
  const io::Grid& grid = overlay.map.grid;
  // Half a voxel's extent along an axis of the world, in pixels, and enough to cover one.
  const auto get_extent = [&](int axis) {
    const std::array<double, 4>& row = grid.affine[axis];
    return std::max((std::abs(row[0]) + std::abs(row[1]) + std::abs(row[2])) / view.pixel_mm, 1.0) / 2;
  };
  const Position half{get_extent(view.across), get_extent(view.up)};
  const auto clamp_edge = [](double at, int size) {
    return int(std::lround(std::clamp<double>(at, 0, size)));
  };
  std::vector<float> strongest(raster.pixels.size());
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const float value = overlay.map.values[i];
    if (!is_drawn(value)) continue;
    const Position at = view.to_pixels(grid.get_centre(i));
    const std::uint8_t colour = get_colour_index(overlay, value);
    const Position end{double(clamp_edge(at.x + half.x, view.width)),
                       double(clamp_edge(at.y + half.y, view.height))};
    for (int y = clamp_edge(at.y - half.y, view.height); y < end.y; ++y) {
      for (int x = clamp_edge(at.x - half.x, view.width); x < end.x; ++x) {
        const int pixel = y * view.width + x;
        if (std::abs(value) <= strongest[pixel]) continue;
        strongest[pixel] = std::abs(value);
        raster.pixels[pixel] = colour;
      }
    }
  }
}

void draw_scale(Drawing& drawing, const Overlay& overlay, Box bar) {
  const auto format_value = [&](double value) {
    return fmt::format("{:.{}f}", value, overlay.high < 1 ? 2 : overlay.high < 50 ? 1 : 0);
  };
  const bool is_signed = overlay.kind == Kind::signed_statistic;
  const bool has_warm =
      !is_signed || std::ranges::any_of(overlay.map.values, [](float value) { return value > 0; });
  const bool has_cool =
      is_signed && std::ranges::any_of(overlay.map.values, [](float value) { return value < 0; });
  if (!has_warm && !has_cool) return;
  drawing.draw_text({bar.x, bar.y + 5}, overlay.unit, {.size = 10.5});
  bar = {bar.x, bar.y + 14, bar.width, (bar.height - 14) / (has_warm && has_cool ? 2.1 : 1)};
  if (has_warm) {
    draw_colour_bar(drawing, bar, is_signed ? make_warm_ramp() : make_sequential_ramp(),
                    format_value(overlay.low), format_value(overlay.high));
    bar.y += 1.1 * bar.height;
  }
  if (!has_cool) return;
  Ramp downwards = make_cool_ramp();
  std::ranges::reverse(downwards.stops);
  draw_colour_bar(drawing, bar, downwards, "−" + format_value(overlay.high), "−" + format_value(overlay.low));
}

/// The three views side by side. `point` is where slices cross; projections have none.
Drawing compose_views(const io::Grid& grid, std::array<Raster, 3> rasters, const Overlay& overlay,
                      const io::Point* point, const std::string& title, double width) {
  constexpr double top = 19;
  constexpr double strip = 14;
  const double available_width = width - (overlay.kind == Kind::labels ? 0 : 48);
  const double zoom = available_width / (rasters[0].width + rasters[1].width + rasters[2].width);
  const Box frame{0, top, available_width, zoom * std::max(rasters[0].height, rasters[2].height) + strip + 2};
  std::vector<std::pair<std::string, Pen>> named;
  for (const auto& [name, colour] : overlay.labels) {
    if (!name.empty()) named.emplace_back(name, Pen{colour, 8});
  }
  const Drawing legend = draw_legend(named, width);
  Drawing drawing(width, frame.get_bottom() + 3 + legend.get_height(), title);
  draw_title(drawing, title);
  drawing.draw_box(frame, point != nullptr ? black : white);
  drawing.embed_drawing(legend, {0, frame.get_bottom() + 3});
  if (overlay.kind != Kind::labels) draw_scale(drawing, overlay, {available_width + 6, top, 9, frame.height});

  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const View view(grid, axis);
    box = {box.get_right(), top + (frame.height - strip - zoom * view.height) / 2, zoom * view.width,
           zoom * view.height};
    rasters[axis].palette = make_palette(overlay);
    drawing.draw_image(box, rasters[axis]);
    if (!grid.is_oriented()) continue;
    const Colour colour = point != nullptr ? white : text_colour;
    const double y = frame.get_bottom() - strip / 2 - 1;
    drawing.draw_text({box.x + 10, y}, axis == 0 ? "P" : "L", {Align::middle, colour, 10.5, true});
    drawing.draw_text({box.get_right() - 10, y}, axis == 0 ? "A" : "R", {Align::middle, colour, 10.5, true});
    if (point == nullptr) continue;
    drawing.draw_text({box.x + box.width / 2, y},
                      fmt::format("{} = {}", "xyz"[axis], format_tenths((*point)[axis])),
                      {Align::middle, colour, 10});
  }
  return drawing;
}

}  // namespace

BrainRenderer::BrainRenderer(Anatomy anatomy) : anatomy_(std::move(anatomy)) {
  for (int axis = 0; axis < 3; ++axis) outlines_[axis] = draw_outline(anatomy_, {anatomy_.brain.grid, axis});
}

Drawing BrainRenderer::draw_slices(const Overlay& overlay, const io::Point& mm, const std::string& title,
                                   double width) const {
  const Sampler background(anatomy_.brightness);
  const Sampler map(overlay.map);
  std::array<Raster, 3> rasters;
  for (int axis = 0; axis < 3; ++axis) {
    const View view(anatomy_.brain.grid, axis);
    rasters[axis] = view.make_blank_raster();
    for (int pixel = 0; pixel < view.width * view.height; ++pixel) {
      const io::Point at = view.to_world(pixel, mm[axis]);
      const float value = map.sample_nearest(at);
      // The anatomy stops short of white, so that the brightest colours stand out.
      rasters[axis].pixels[pixel] = is_drawn(value)
                                        ? get_colour_index(overlay, value)
                                        : to_colour_level(0.8 * background.sample_interpolated(at));
    }
  }
  return compose_views(anatomy_.brain.grid, std::move(rasters), overlay, &mm, title, width);
}

Drawing BrainRenderer::draw_glass_brain(const Overlay& overlay, const std::string& title,
                                        double width) const {
  std::array<Raster, 3> rasters = outlines_;
  for (int axis = 0; axis < 3; ++axis) project_overlay(overlay, {anatomy_.brain.grid, axis}, rasters[axis]);
  return compose_views(anatomy_.brain.grid, std::move(rasters), overlay, nullptr, title, width);
}

}  // namespace deltabold::figures
