#pragma once

#include <span>

#include "deltabold/io/nifti.hpp"

namespace deltabold::figures {

/// Reads an image, whatever its storage order, at points in millimetres. It refers to the image.
class Sampler {
 public:
  explicit Sampler(const io::Image& image);

  /// NaN outside the image.
  float sample_nearest(const io::Point& mm) const;
  /// Trilinear, with 0 for what is NaN or outside.
  float sample_interpolated(const io::Point& mm) const;

 private:
  io::Point to_voxel(const io::Point& mm) const;

  const io::Image& image_;
  io::Affine inverse_{};
};

/// What maps are drawn on. The grid's axes run to the right, to the front and up.
struct Anatomy {
  /// From 0 to 1.
  io::Image brightness;
  /// 1 in the brain, and 0 around it.
  io::Image brain;
};

/// A grid for an Anatomy: it takes in, with a margin, every voxel that is above 0 in any of the images.
io::Grid make_enclosing_grid(std::span<const io::Image* const> images);

/// On `grid`, scaled so that the bright end of the tissue is 1.
io::Image to_brightness(const io::Image& image, const io::Grid& grid);

/// On `grid`: near 1 where the image is above 0, and fading to 0 at the edge.
io::Image to_silhouette(io::Image image, const io::Grid& grid);

}  // namespace deltabold::figures
