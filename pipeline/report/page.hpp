#pragma once

#include <map>

#include "pipeline/report/content.hpp"

namespace deltabold::pipeline {

struct Report {
  std::string title;
  std::string subtitle;
  /// A number and what it counts.
  std::vector<std::pair<std::size_t, std::string>> counts;
  /// What follows the findings in the summary.
  std::vector<Block> warning_blocks;
  std::vector<ReportSection> sections;
};

/// report.html, and each figure with its table, by path in the output folder.
std::map<std::string, std::string> render_report_files(const Report& content);

}  // namespace deltabold::pipeline
