#pragma once

#include <map>

#include "pipeline/fit/fit.hpp"
#include "pipeline/load/confounds.hpp"

namespace deltabold::pipeline {

/// The columns of one run's confounds tables that `first_level.confounds` picks by name, pattern or set.
class ConfoundSelection {
 public:
  ConfoundSelection(const Run& run, const RegressorsConfig& config);

  /// With a value for every scan.
  const NamedValues& get_columns() const { return columns_; }
  /// The columns whose first row was n/a, by the imputed value.
  const std::map<std::string, std::vector<std::string>>& get_imputed_columns() const {
    return imputed_columns_;
  }
  const ConfoundTables& get_tables() const { return tables_; }
  /// Their scope is left empty.
  const std::vector<Diagnostic>& get_warnings() const { return warnings_; }
  /// ConfoundTables::read_displacement(), of which only the first value may be NaN.
  std::vector<double> read_displacement() const;

 private:
  void add_entry(const std::string& entry);
  void add_column(const std::string& name);
  void add_motion(const std::string& set);
  void add_pattern(const std::string& pattern);
  void add_components(std::size_t count);
  void store_column(const std::string& name, std::vector<double> values);

  std::vector<std::string> match_columns(const std::string& pattern) const;
  /// With `filling` in a first row that is n/a. Any other n/a is an error.
  std::vector<double> read_column(const std::string& name, double filling = not_available) const;

  ConfoundTables tables_;
  std::vector<Diagnostic> warnings_;
  NamedValues columns_;
  std::map<std::string, std::vector<std::string>> imputed_columns_;
};

}  // namespace deltabold::pipeline
