#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/init/image_survey.hpp"

namespace deltabold::pipeline {

/// A column that all the surveyed events files have.
struct ColumnSurvey {
  std::string name;
  bool numeric = true;
  std::size_t missing_count = 0;
  std::size_t zero_count = 0;
  std::size_t negative_count = 0;
  /// At most max_level_count + 1.
  std::set<std::string> levels;
  /// Of its positive numbers within one file, as medians over the files: the minimum and the range.
  double typical_start = 0;
  double typical_span = 0;
};

/// What a BIDS directory holds for one task.
struct Survey {
  std::filesystem::path root;
  std::vector<std::string> tasks;
  std::string task;
  bool has_multiple_sessions = false;
  ImageSurvey images;
  std::size_t row_count = 0;
  std::vector<ColumnSurvey> columns;
  /// The values of trial_type that have a row without a valid duration.
  std::set<std::string> types_without_duration;
  /// The number of runs by participant label.
  std::map<std::string, std::size_t> run_counts;

  /// The column that has the first of these names, in any letter case.
  const ColumnSurvey* find_column(const std::vector<std::string>& names) const;
};

inline constexpr std::size_t max_level_count = 24;

/// An empty `task` takes the one with the most files.
Survey survey_dataset(const std::filesystem::path& root, const std::string& task);

}  // namespace deltabold::pipeline
