#include <fmt/format.h>
#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "deltabold/core/error.hpp"
#include "deltabold/io/file.hpp"
#include "deltabold/io/nifti.hpp"

// The fields are read here and not by nifticlib's converter, which turns a missing TR into 1 s
// and a negative size into 1 without a word.
namespace deltabold::io {

namespace fs = std::filesystem;

namespace {

constexpr const char* conversion_remedy = "save it again as a NIfTI volume, for example with nibabel";

/// The other file of a .hdr/.img pair. Either may be gzipped without the other.
fs::path find_paired_file(const fs::path& path, const char* extension) {
  const bool gzipped = path.extension() == ".gz";
  const fs::path plain =
      fs::path(gzipped ? path.parent_path() / path.stem() : path).replace_extension(extension);
  const fs::path packed = plain.string() + ".gz";
  const fs::path& matching = gzipped ? packed : plain;
  const fs::path& alternative = gzipped ? plain : packed;
  return !fs::exists(matching) && fs::exists(alternative) ? alternative : matching;
}

template <class Raw>
void read_shape(const Raw& raw, const SourceLocation& location, Header& header) {
  if (raw.intent_code >= 3000 && raw.intent_code < 3100) {
    throw InputError("unsupported", location, "this is a CIFTI file, not a volume",
                     "use the images in a volume space");
  }
  const auto rank = raw.dim[0];
  if (rank < 1 || rank > 7 ||
      std::any_of(raw.dim + 1, raw.dim + 1 + rank, [](auto size) { return size < 1; })) {
    throw InputError("malformed_file", location,
                     fmt::format("its header gives impossible dimensions ({})", fmt::join(raw.dim, " ")),
                     conversion_remedy);
  }
  const auto size = [&](int axis) { return axis <= rank ? static_cast<double>(raw.dim[axis]) : 1.0; };
  if (size(5) * size(6) * size(7) > 1) {
    throw InputError("malformed_file", location, "it has more than four dimensions",
                     "save it with three in space and one in time");
  }
  if (size(1) * size(2) * size(3) > max_voxel_count || size(4) > max_volume_count) {
    throw InputError(
        "limit_exceeded", location,
        fmt::format("{}x{}x{} voxels by {} volumes is over the limit of {} voxels and {} volumes", size(1),
                    size(2), size(3), size(4), max_voxel_count, max_volume_count),
        "check that it is the right file, or crop or split it");
  }
  for (int axis = 0; axis < 3; ++axis) header.grid.shape[axis] = static_cast<int>(size(axis + 1));
  header.volume_count = static_cast<std::size_t>(size(4));
}

template <class Raw>
Encoding read_encoding(const Raw& raw, bool swapped, const SourceLocation& location) {
  constexpr std::array real_types{DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                  DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};
  if (std::ranges::find(real_types, raw.datatype) == real_types.end()) {
    throw InputError("unsupported", location,
                     fmt::format("its data type, {}, is not supported", nifti_datatype_string(raw.datatype)),
                     "save it as integers, float32 or float64");
  }
  Encoding encoding{.datatype = raw.datatype, .swapped = swapped};
  nifti_datatype_sizes(raw.datatype, &encoding.bytes, nullptr);
  if (std::isfinite(raw.scl_slope) && raw.scl_slope != 0) {
    encoding.slope = raw.scl_slope;
    encoding.intercept = std::isfinite(raw.scl_inter) ? raw.scl_inter : 0;
  }
  return encoding;
}

template <class Raw>
std::optional<double> read_tr(const Raw& raw) {
  // The shortest decimal of the stored number, so that float32's 0.800000012 is 0.8.
  const double step = std::strtod(fmt::format("{}", raw.pixdim[4]).c_str(), nullptr);
  if (raw.dim[0] < 4 || raw.dim[4] < 2 || !std::isfinite(step) || step <= 0) return std::nullopt;
  switch (XYZT_TO_TIME(raw.xyzt_units)) {
    case NIFTI_UNITS_SEC:
      return step;
    case NIFTI_UNITS_MSEC:
      return step / 1e3;
    case NIFTI_UNITS_USEC:
      return step / 1e6;
    default:  // With no unit, 1 is what writers put for "unknown", and hundreds are not seconds.
      return step == 1 || step >= 100 ? std::nullopt : std::optional(step);
  }
}

template <class Raw>
void read_affine(const Raw& raw, const SourceLocation& location, Header& header) {
  Point step;
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = std::isnormal(raw.pixdim[axis + 1]) ? std::abs(raw.pixdim[axis + 1]) : 1;
  }
  const nifti_dmat44 quaternion =
      nifti_quatern_to_dmat44(raw.quatern_b, raw.quatern_c, raw.quatern_d, raw.qoffset_x, raw.qoffset_y,
                              raw.qoffset_z, step[0], step[1], step[2], raw.pixdim[0]);
  Grid& grid = header.grid;
  Grid qform{grid.shape, {}, raw.qform_code}, sform{grid.shape, {}, raw.sform_code};
  Grid guess{grid.shape, {}, 0};  // Analyze's convention: centred, with x running from right to left
  const std::array rows{raw.srow_x, raw.srow_y, raw.srow_z};
  for (int axis = 0; axis < 3; ++axis) {
    std::copy_n(quaternion.m[axis], 4, qform.affine[axis].begin());
    std::copy_n(rows[axis], 4, sform.affine[axis].begin());
    guess.affine[axis][axis] = axis == 0 ? -step[axis] : step[axis];
    guess.affine[axis][3] = -guess.affine[axis][axis] * (grid.shape[axis] - 1) / 2;
  }
  grid = sform.is_oriented() ? sform : qform.is_oriented() ? qform : guess;
  header.forms_disagree = sform.is_oriented() && qform.is_oriented() && !sform.is_same_grid(qform);

  const int unit = XYZT_TO_SPACE(raw.xyzt_units);
  const double to_mm = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
  for (auto& row : grid.affine) {
    for (double& value : row) value *= to_mm;
  }
  if (!std::isnormal(grid.get_voxel_volume()) || !grid.is_same_grid(grid)) {
    throw InputError("malformed_file", location, "its affine is singular or not a number",
                     "mend the sform and qform in its header");
  }
}

template <class Raw>
Header decode_header(std::string_view bytes, bool swapped, const fs::path& path) {
  const SourceLocation location{path};
  if (bytes.size() < sizeof(Raw))
    throw InputError("malformed_file", location, "the file is cut short", "copy or download it again");
  Raw raw;
  std::memcpy(&raw, bytes.data(), sizeof raw);
  if (swapped) swap_nifti_header(&raw, std::is_same_v<Raw, nifti_1_header> ? 1 : 2);
  const bool analyze = NIFTI_VERSION(raw) == 0;
  if (analyze) {  // which has other fields in these places
    raw.qform_code = raw.sform_code = raw.intent_code = 0;
    raw.xyzt_units = 0;
  }

  Header header;
  read_shape(raw, location, header);
  read_affine(raw, location, header);
  header.encoding = read_encoding(raw, swapped, location);
  header.tr = read_tr(raw);

  const bool one_file = !analyze && NIFTI_ONEFILE(raw);
  const auto offset = static_cast<double>(raw.vox_offset);
  if (!(offset >= 0 && offset < 1e12))
    throw InputError("malformed_file", location, "its header's vox_offset is impossible", conversion_remedy);
  header.header_file = path;
  header.data_file = one_file ? path : find_paired_file(path, ".img");
  header.data_offset =
      std::max<std::uint64_t>(static_cast<std::uint64_t>(offset), one_file ? sizeof raw + 4 : 0);
  return header;
}

Header parse_header(std::string_view bytes, const fs::path& path) {
  // A header opens with its own size, 348 or 540, which also tells the byte order.
  std::int32_t size = 0;
  bytes.copy(reinterpret_cast<char*>(&size), sizeof size);
  for (const bool swapped : {false, true}) {
    if (size == sizeof(nifti_1_header)) return decode_header<nifti_1_header>(bytes, swapped, path);
    if (size == sizeof(nifti_2_header)) return decode_header<nifti_2_header>(bytes, swapped, path);
    nifti_swap_4bytes(1, &size);
  }
  reject_placeholder(path, bytes);
  if (bytes.empty())
    throw InputError("missing_file", {path}, "the file is empty: its content is not downloaded",
                     "fetch or copy it again");
  throw InputError("malformed_file", {path}, "this is not a NIfTI image", "check that it is the right file");
}

}  // namespace

Header read_header(const fs::path& path) {
  const bool names_data = path.string().ends_with(".img") || path.string().ends_with(".img.gz");
  const fs::path header_file = names_data ? find_paired_file(path, ".hdr") : path;
  ByteReader file(header_file);
  std::string bytes(sizeof(nifti_2_header), '\0');
  bytes.resize(file.read_bytes(std::as_writable_bytes(std::span(bytes))));
  Header header = parse_header(bytes, header_file);
  if (names_data) header.data_file = path;

  const std::uint64_t capacity =
      header.data_file == header_file ? file.capacity() : ByteReader(header.data_file).capacity();
  if (header.data_offset + header.grid.size() * header.volume_count * header.encoding.bytes > capacity) {
    throw InputError("malformed_file", {header.data_file},
                     "the file is cut short: it is smaller than its header says",
                     "copy or download it again");
  }
  return header;
}

void require_one_volume(const Header& header) {
  if (header.volume_count == 1) return;
  throw InputError("malformed_file", {header.header_file},
                   fmt::format("it has {} volumes where one is expected", header.volume_count),
                   "give a 3D image");
}

Header read_series_header(const std::vector<fs::path>& paths) {
  Header series = read_header(paths.at(0));
  for (const fs::path& path : std::span(paths).subspan(1)) {
    const Header header = read_header(path);
    require_same_grid(header.grid, path, series.grid, paths.front());
    series.volume_count += header.volume_count;
    series.forms_disagree |= header.forms_disagree;
  }
  return series;
}

}  // namespace deltabold::io
