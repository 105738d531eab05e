#include "deltabold/figures/brain.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "deltabold/io/distance.hpp"
#include "tests/figures/markup.hpp"

namespace deltabold::test {
namespace {

using figures::BrainRenderer;
using figures::Overlay;

/// On the left, in front and above.
constexpr io::Point marker{-20, 30, 10};

/// The same box of 10 mm voxels, stored with its axes in that order, and reversed where `flips` has a bit.
io::Grid make_permuted_grid(const std::array<int, 3>& order, int flips) {
  constexpr std::array sizes{9, 11, 7};
  io::Grid grid{.affine = {}};
  for (int axis = 0; axis < 3; ++axis) {
    const double step = (flips >> axis & 1) != 0 ? -10 : 10;
    grid.shape[axis] = sizes[order[axis]];
    grid.affine[order[axis]][axis] = step;
    grid.affine[order[axis]][3] = -step * (grid.shape[axis] - 1) / 2;
  }
  return grid;
}

io::Image make_ball(const io::Grid& grid, const io::Point& centre, double radius, float value) {
  io::Image image{grid};
  for (std::size_t i = 0; i < grid.size(); ++i)
    image.values.push_back(io::compute_distance(grid.get_centre(i), centre) <= radius ? value : 0);
  return image;
}

BrainRenderer make_renderer(const io::Image& brain) {
  const io::Grid grid = figures::make_enclosing_grid(std::array{&brain});
  return BrainRenderer({figures::to_brightness(brain, grid), figures::to_silhouette(brain, grid)});
}

Overlay make_marker_overlay(const io::Grid& grid, float z = 5) {
  return {make_ball(grid, marker, 1, z), Overlay::Kind::signed_statistic, 3, 6, "z"};
}

TEST(Brain, LeftMarkerIsDrawnNearLeftLabelInEveryStorageOrder) {
  const BrainRenderer renderer = make_renderer(make_ball(make_permuted_grid({0, 1, 2}, 0), {}, 50, 1));
  std::array order{0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      SCOPED_TRACE(testing::PrintToString(order) + std::to_string(flips));
      const Overlay overlay = make_marker_overlay(make_permuted_grid(order, flips));
      EXPECT_EQ(find_nearest_sides(renderer.draw_slices(overlay, marker, "").to_svg()), "ALL");
      EXPECT_EQ(find_nearest_sides(renderer.draw_glass_brain(overlay, "").to_svg()), "ALL");
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST(Brain, AnatomyIsIndependentOfStorageOrder) {
  const auto render_picture = [](const io::Grid& grid) {
    return make_renderer(make_ball(grid, {-10, 10, 0}, 45, 1))
        .draw_slices(make_marker_overlay(grid), marker, "")
        .to_svg();
  };
  EXPECT_EQ(render_picture(make_permuted_grid({0, 1, 2}, 0)),
            render_picture(make_permuted_grid({2, 0, 1}, 3)));
}

TEST(Brain, SuperiorIsAtTopAndNegativeUsesCoolRamp) {
  const io::Grid grid = make_permuted_grid({0, 1, 2}, 5);
  const std::string svg =
      make_renderer(make_ball(grid, {}, 50, 1)).draw_glass_brain(make_marker_overlay(grid, -5), "").to_svg();
  const std::vector<std::string> images = extract_delimited(svg, "<image", "/>");
  ASSERT_EQ(images.size(), 4);  // one colour bar
  for (const std::string& view : std::span(images).subspan(1)) {
    EXPECT_EQ(find_pixel_region(view, true).pixels, 0);
    EXPECT_LT(find_pixel_region(view, false).y,
              read_attribute(view, "y") + read_attribute(view, "height") / 2 - 5);
  }
}

TEST(Brain, SidesAreNotMarkedWhereTheyAreUnknown) {
  io::Grid grid = make_permuted_grid({0, 1, 2}, 0);
  grid.space_code = 0;
  EXPECT_THAT(
      find_labels(
          make_renderer(make_ball(grid, {}, 50, 1)).draw_glass_brain(make_marker_overlay(grid), "").to_svg(),
          "L"),
      testing::IsEmpty());
}

}  // namespace
}  // namespace deltabold::test
