#pragma once

#include <map>
#include <string>

#include "tests/support/workspace.hpp"

namespace deltabold::test {

/// The `dataset` line for one table of all participants' trials.
inline std::string format_dataset_line(const std::filesystem::path& file) {
  return "dataset: {events: '" + file.string() + "', subject: subject}\n";
}

inline std::string format_cohort_dataset() {
  return format_dataset_line(get_reference_path("models/cohort_policy_gradient/trials.tsv"));
}

inline std::string get_shipped_config(const std::string& relative) {
  return get_source_directory() / "configs" / relative;
}

/// A column's number in the only row that has these cells.
inline double find_cell(const io::Table& table, const std::map<std::string, std::string>& where,
                        const std::string& column) {
  std::vector<double> actual;
  for (std::size_t row = 0; row < table.get_row_count(); ++row) {
    const auto predicate = [&](const auto& expected) {
      return table.get_cells(expected.first)[row] == expected.second;
    };
    if (std::ranges::all_of(where, predicate)) actual.push_back(table.get_numbers(column)[row]);
  }
  if (actual.size() != 1)
    throw std::runtime_error(std::to_string(actual.size()) + " rows match in " + table.get_file());
  return actual.front();
}

/// Within 1e-9, absolute or relative, with n/a at the same indices.
inline void expect_near_values(const std::vector<double>& actual, const std::vector<double>& expected,
                               const std::string& description) {
  ASSERT_EQ(actual.size(), expected.size()) << description;
  for (std::size_t row = 0; row < actual.size(); ++row) {
    const double tolerance = 1e-9 * std::fmax(1, std::abs(expected[row]));
    ASSERT_THAT(actual[row], testing::NanSensitiveDoubleNear(expected[row], tolerance))
        << description << ", row " << row + 1;
  }
}

}  // namespace deltabold::test
