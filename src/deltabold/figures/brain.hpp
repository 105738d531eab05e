#pragma once

#include <array>
#include <string>
#include <vector>

#include "deltabold/figures/anatomy.hpp"
#include "deltabold/figures/drawing.hpp"

/// Maps on a brain, seen from the side, from behind and from above, with its left on the left.
namespace deltabold::figures {

/// A map, in which 0 and NaN are not drawn, and its colours.
struct Overlay {
  enum class Kind {
    /// Warm from `low` to `high`, and cool from -`low` to -`high`.
    signed_statistic,
    /// One ramp from `low` to `high`.
    magnitude,
    /// The value k is the k-th of `labels`, from 1. In projection the highest is in front.
    labels,
  };

  io::Image map;
  Kind kind = Kind::signed_statistic;
  double low = 0;
  double high = 1;
  /// Names the colour bar.
  std::string unit;
  /// One without a name is not in the legend.
  std::vector<std::pair<std::string, Colour>> labels;
};

/// Safe on threads.
class BrainRenderer {
 public:
  explicit BrainRenderer(Anatomy anatomy);

  const Anatomy& get_anatomy() const { return anatomy_; }

  /// Three slices through a point.
  Drawing draw_slices(const Overlay& overlay, const io::Point& mm, const std::string& title,
                      double width = 480) const;
  /// Three projections, with the value of the greatest magnitude along each line of sight.
  Drawing draw_glass_brain(const Overlay& overlay, const std::string& title, double width = 480) const;

 private:
  Anatomy anatomy_;
  /// The empty glass brain in each view.
  std::array<Raster, 3> outlines_;
};

}  // namespace deltabold::figures
