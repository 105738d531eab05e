#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "deltabold/figures/drawing.hpp"
#include "pipeline/report/rows.hpp"

// What the report says, as plain text and pictures. page.cpp makes the markup.
namespace deltabold::pipeline {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Column {
  enum Format { number, count, p, text, yes_no, sign };

  ColumnName name;
  std::string heading;
  Format format = number;
};

/// The ends of a 95% interval.
inline const Column ci_low_column{"ci_low", "95% from"};
inline const Column ci_high_column{"ci_high", "to"};

/// A map for the viewer. The images are gzipped NIfTI files.
struct ViewerMap {
  std::string title;
  std::shared_ptr<const std::string> background;
  /// z where it is significant, and where it only passes the height. Either may be empty.
  std::string significant;
  std::string nonsignificant;
  double low = 0;
  double high = 0;
};

/// A table. Columns that are n/a throughout are left out, unless they are `required`.
struct TableBlock {
  std::string caption;
  Rows rows;
  std::vector<Column> columns;
  std::vector<std::string> required;
  /// Rows in which this column is 1 stand out.
  std::string highlight_column;
  /// Whether a row that opens with n/a continues the one above. Its gaps are then left blank.
  bool has_subrows = false;
  /// Opens at a row's x_mm, y_mm and z_mm when that is clicked.
  std::shared_ptr<const ViewerMap> map;
};

struct Figure {
  /// The kind of figure and what it is of, for its files' names.
  std::vector<std::string> name;
  std::string caption;
  std::vector<figures::Drawing> panels;
  /// What it was drawn from.
  io::Table data;
};

struct CollapsibleBlock;
using Block = std::variant<Heading, Paragraph, TableBlock, Figure, CollapsibleBlock>;

/// Blocks that the reader can show and hide.
struct CollapsibleBlock {
  std::string title;
  /// Beside the title.
  std::string note;
  bool open = false;
  std::vector<Block> blocks;
};

struct Finding {
  std::string text;
  /// The name of the figure that shows it, if any.
  std::vector<std::string> figure;
};

struct QualityWarning {
  enum Kind { excluded, motion, signal, coverage, design, fit };

  /// Subject::get_name().
  std::string subject;
  Kind kind = fit;
  std::string text;
};

struct ReportSection {
  std::string title;
  std::vector<Block> blocks;
  /// For the summary; the most important come first.
  std::vector<Finding> findings;
  std::vector<QualityWarning> quality_warnings;
};

/// A caption's sentence for a dot plot.
inline const std::string dot_plot_caption =
    "Each dot is a participant; black marks the mean and its 95% interval.";

/// The most ROIs that a figure draws.
inline constexpr std::size_t max_region_count = 12;

/// A user's name within a sentence, where a word such as "error" would be misread.
inline std::string quote_name(const std::string& name) { return "“" + name + "”"; }

/// "1 run", "3 runs".
inline std::string format_count(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace deltabold::pipeline
