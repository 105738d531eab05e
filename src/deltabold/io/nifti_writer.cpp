#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "deltabold/io/nifti.hpp"

namespace deltabold::io {

namespace {

template <class Raw>
void set_affine(Raw& raw, const Grid& grid) {
  nifti_dmat44 matrix{};
  const std::array rows{raw.srow_x, raw.srow_y, raw.srow_z};
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::copy(grid.affine[axis], matrix.m[axis]);
    std::ranges::copy(grid.affine[axis], rows[axis]);
  }
  Point rotation, shift, step;
  double handedness = 0;
  nifti_dmat44_to_quatern(matrix, &rotation[0], &rotation[1], &rotation[2], &shift[0], &shift[1], &shift[2],
                          &step[0], &step[1], &step[2], &handedness);
  raw.quatern_b = rotation[0];
  raw.quatern_c = rotation[1];
  raw.quatern_d = rotation[2];
  raw.qoffset_x = shift[0];
  raw.qoffset_y = shift[1];
  raw.qoffset_z = shift[2];
  raw.pixdim[0] = handedness;
  for (int axis = 0; axis < 3; ++axis) raw.pixdim[axis + 1] = step[axis];
  raw.sform_code = grid.space_code;
  // A qform is a rotation and a scaling, so it cannot hold a shear.
  const nifti_dmat44 qform =
      nifti_quatern_to_dmat44(raw.quatern_b, raw.quatern_c, raw.quatern_d, shift[0], shift[1], shift[2],
                              step[0], step[1], step[2], handedness);
  Grid qform_grid = grid;
  for (int axis = 0; axis < 3; ++axis) std::ranges::copy(qform.m[axis], qform_grid.affine[axis].begin());
  raw.qform_code = qform_grid.is_same_grid(grid) ? grid.space_code : 0;
}

template <class Raw>
void write_header(ByteWriter& file, const char* magic, const Grid& grid, const WriteOptions& options) {
  constexpr std::array<std::byte, 4> no_extensions{};
  Raw raw{};
  raw.sizeof_hdr = sizeof raw;
  std::memcpy(raw.magic, magic, sizeof raw.magic);
  raw.vox_offset = sizeof raw + sizeof no_extensions;
  for (int axis = 0; axis < 8; ++axis) raw.pixdim[axis] = raw.dim[axis] = 1;
  raw.dim[0] = options.volume_count > 1 ? 4 : 3;
  for (int axis = 0; axis < 3; ++axis) raw.dim[axis + 1] = grid.shape[axis];
  raw.dim[4] = options.volume_count;
  raw.pixdim[4] = options.tr.value_or(1);
  raw.xyzt_units = NIFTI_UNITS_MM | (options.tr ? NIFTI_UNITS_SEC : NIFTI_UNITS_UNKNOWN);
  raw.datatype = options.int16_step ? DT_INT16 : DT_FLOAT32;
  raw.bitpix = options.int16_step ? 16 : 32;
  raw.scl_slope = options.int16_step.value_or(1);
  raw.intent_code = static_cast<int>(options.intent.code);
  raw.intent_p1 = options.intent.first_df;
  raw.intent_p2 = options.intent.second_df;
  set_affine(raw, grid);
  file.write_bytes(std::as_bytes(std::span(&raw, 1)));
  file.write_bytes(no_extensions);
}

}  // namespace

ImageWriter::ImageWriter(const std::filesystem::path& path, const Grid& grid, const WriteOptions& options)
    : file_(path, path.extension() != ".nii"),
      int16_step_(options.int16_step),
      remaining_value_count_(grid.size() * options.volume_count) {
  if (std::max<std::size_t>(std::ranges::max(grid.shape), options.volume_count) <= INT16_MAX) {
    write_header<nifti_1_header>(file_, "n+1", grid, options);
  } else {
    write_header<nifti_2_header>(file_, "n+2\0\r\n\032\n", grid, options);
  }
}

void ImageWriter::write_volumes(std::span<const float> values) {
  remaining_value_count_ -= values.size();
  if (!int16_step_) return file_.write_bytes(std::as_bytes(values));
  const auto per_step = static_cast<float>(1 / *int16_step_);
  std::vector<std::int16_t> stored(values.size());
  std::ranges::transform(values, stored.begin(), [per_step](float value) {
    const float steps = std::isnan(value) ? 0 : std::clamp<float>(value * per_step, INT16_MIN, INT16_MAX);
    return static_cast<std::int16_t>(steps + std::copysign(0.5F, steps));
  });
  file_.write_bytes(std::as_bytes(std::span(stored)));
}

void ImageWriter::close() {
  if (remaining_value_count_ != 0) throw std::logic_error("an image got other volumes than its header says");
  file_.close();
}

void write_image(const std::filesystem::path& path, const Grid& grid, std::span<const float> values,
                 const Intent& intent) {
  ImageWriter writer(path, grid, {.volume_count = values.size() / grid.size(), .intent = intent});
  writer.write_volumes(values);
  writer.close();
}

}  // namespace deltabold::io
