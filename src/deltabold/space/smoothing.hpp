#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "deltabold/space/mask.hpp"
#include "deltabold/space/vector_kernels.hpp"

namespace deltabold::space {

enum class Kernel {
  /// Sampled at voxel centres out to four s.d. Voxels that are missing or beyond the grid get no weight.
  gaussian,
  /// Convolved with a unit triangle, out to six s.d. Missing voxels count as 0, as do those beyond
  /// the grid in x and y.
  spm,
};

struct Smoothing {
  double fwhm_mm = 0;
  Kernel kernel = Kernel::gaussian;
};

/// Smooths volumes and keeps the voxels of a mask, reading and computing only around that mask.
/// A voxel that is not finite comes out as NaN. Each thread needs its own copy.
class Smoother {
 public:
  /// Fills `values` with a volume's voxels from index `first` on.
  using Source = std::function<void(std::size_t first, std::span<float> values)>;

  Smoother(const Mask& mask, const Smoothing& smoothing);

  /// Sources are asked only for voxels from `get_source_begin` up to, but not including, `get_source_end`.
  std::size_t get_source_begin() const;
  std::size_t get_source_end() const;

  void smooth_volume(const Source& source, std::span<float> masked);
  std::vector<float> smooth_volume(std::span<const float> volume);

 private:
  /// Neighbours along x that are all in the mask.
  struct Segment {
    io::Voxel start;
    std::size_t length = 0;
    std::size_t position = 0;  // in the mask
  };
  enum class ReadMode { values, presence };

  bool load_plane(const Source& source, int z, ReadMode reading);
  void sum_across_z(std::span<const Segment> segments);
  void smooth_plane(const float* values, std::span<const Segment> segments, std::span<float> masked);
  bool convolve_volume(const Source& source, ReadMode reading, std::span<float> masked);
  void gather_values(const Source& source, std::span<float> masked) const;
  float* get_plane(int z);

  io::Grid grid_;
  Kernel kernel_;
  std::array<std::vector<float>, 3> weights_, edge_gains_;
  io::Voxel radius_{};
  io::Voxel low_{}, high_{};  // the mask's box plus the radius, which may reach beyond the grid
  std::size_t width_ = 0, plane_size_ = 0;
  std::vector<Segment> segments_;

  AlignedFloats planes_, across_z_, across_y_, across_x_;
};

}  // namespace deltabold::space
