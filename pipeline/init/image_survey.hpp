#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "deltabold/bids/entities.hpp"

namespace deltabold::pipeline {

/// The images of one task, and the preprocessed ones that a draft should select.
struct ImageSurvey {
  /// Empty if no derivative has images or confounds of the task.
  std::filesystem::path preprocessed;
  /// Whether `preprocessed` has the content of any image.
  bool has_images = false;
  /// The values of dataset.space and dataset.entities that select one image for the most runs.
  std::string space;
  bids::Entities entities;
  std::set<std::string> spaces;
  bool is_smoothed = false;
  /// A value for dataset.confounds; empty if there are no confounds tables.
  std::filesystem::path confounds_pattern;
  /// As the raw and preprocessed files state them.
  std::set<double> trs, start_times;
  std::set<std::string> acquisitions;
  std::map<std::string, std::size_t> run_counts;
  bool has_multiple_sessions = false;
};

/// Tries each selection with find_sources(), as the first level will.
ImageSurvey survey_images(const std::filesystem::path& root, const std::string& task);

}  // namespace deltabold::pipeline
