#pragma once

#include <functional>
#include <string>

#include "deltabold/core/missing.hpp"
#include "deltabold/io/nifti.hpp"
#include "deltabold/io/table.hpp"
#include "tests/support/program.hpp"

namespace deltabold::test {

/// Simulated contrast maps on a grid of 3 mm voxels around the origin, and runs of the program on them.
class MapStudy : public TemporaryDirectory {
 public:
  /// What is added to smooth noise of s.d. 1, for a subject counted from 1. NaN makes the voxel missing.
  using Signal = std::function<double(int subject, const io::Point& mm)>;

  static const io::Grid grid;

  /// Writes sub-01_<name>.nii and so on.
  void write_maps(const std::string& name, int subjects, const Signal& signal) const;
  /// `row` gives the cells after participant_id.
  void write_participants(const std::string& columns, int subjects,
                          const std::function<std::string(int)>& row) const;
  /// The arguments that run a config of `settings`, whose design `d` has the maps `a` and, if written, `b`.
  std::vector<std::string> make_command(const std::string& settings) const;

  io::Table read_result_table(const std::string& relative) const {
    return io::read_table(get_path() / "out" / relative);
  }
  std::vector<float> read_map(const std::string& relative) const {
    return io::read_volume(get_path() / "out" / relative).values;
  }
};

/// 1 within 8 mm of (x, 0, 0), otherwise 0.
double evaluate_blob(const io::Point& mm, double x);

/// The rows in which `column` holds `value`.
io::Table filter_rows(const io::Table& table, const std::string& column, const std::string& value);

}  // namespace deltabold::test
