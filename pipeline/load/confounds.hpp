#pragma once

#include "deltabold/io/motion.hpp"
#include "deltabold/io/table.hpp"

namespace deltabold::pipeline {

struct Run;

/// A confounds table of any generation of fMRIPrep, or a matrix without a header, with its columns under
/// fMRIPrep's present names. A matrix of six columns holds motion parameters, and is converted to mm and
/// radians from `format`, or else from the format that its name or values establish.
io::Table read_confounds(const std::filesystem::path& file, std::optional<io::MotionFormat> format = {});

/// The columns of all of a run's confounds tables.
class ConfoundTables {
 public:
  /// `run` must have a table. Throws unless each has one row per scan.
  explicit ConfoundTables(const Run& run);

  const std::vector<io::Table>& get_tables() const { return tables_; }
  std::vector<std::string> get_column_names() const;
  /// The table with that column, or null. Throws if two tables have different values for it.
  const io::Table* find_table(const std::string& column_name) const;
  /// The first table, with those of `column_names` added that the other tables have.
  io::Table merge_columns(const std::vector<std::string>& column_names) const;
  /// The column framewise_displacement, or else the displacement that the motion parameters give, or else
  /// an empty vector. Throws if those parameters are implausible in mm and radians.
  std::vector<double> read_displacement() const;

 private:
  std::vector<io::Table> tables_;
};

/// Throws unless the table has a row for each of the run's scans.
void require_row_per_scan(const io::Table& table, const Run& run);

/// trans_x to rot_z.
const std::vector<std::string>& get_motion_columns();

/// io::compute_framewise_displacement() of the motion columns.
std::vector<double> compute_framewise_displacement(const io::Table& table);

/// The present name for one that older versions of fMRIPrep used; any other name as it is.
std::string normalise_confound_name(const std::string& name);

}  // namespace deltabold::pipeline
