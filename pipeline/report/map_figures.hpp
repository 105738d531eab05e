#pragma once

#include "pipeline/report/underlays.hpp"

namespace deltabold::pipeline {

/// A z map with its clusters, of a group or of one subject.
struct DisplayMap {
  std::vector<std::string> name;
  std::string title;
  /// Who was compared with whom, where the title does not say it all.
  std::string comparison;
  /// What was tested and how it was thresholded.
  std::string caption;
  io::Image z;
  /// z where it passed the threshold, and 0 elsewhere.
  io::Image thresholded;
  /// The z above which clusters form.
  double height = 0;
  /// A row per peak, as in a group's cluster table.
  Rows peaks;
  /// What the table has beside sizes, z and coordinates.
  std::vector<Column> columns;
  /// How many clusters get slices.
  std::size_t slices = 3;
  /// Whether its small volume was chosen from the same data, which makes it no finding.
  bool is_circular = false;

  /// The main peak of each cluster that passed, from the highest.
  Rows select_significant_peaks() const;
};

/// The glass brain and slices, and then the table of clusters.
std::vector<Block> make_map_blocks(const DisplayMap& map, const Underlay& underlay,
                                   const Underlays& underlays);

/// Where each of two or three maps has that sign, and where they meet.
Figure make_overlap_figure(const std::string& name, const std::vector<DisplayMap>& maps, int sign,
                           const Underlay& underlay);

/// A map's blocks, and what the summary says of it.
struct MapEntry {
  CollapsibleBlock collapsible;
  /// Empty if nothing passed.
  std::string finding;
};

/// `cluster_label` is what passing makes one, such as "significant cluster".
MapEntry make_map_entry(const DisplayMap& map, const std::string& cluster_label, std::vector<Block> blocks);

/// Collapsible blocks start closed once the section has this many findings.
inline constexpr std::size_t max_expanded_map_count = 8;

/// Replaces the findings past a dozen with their number.
void truncate_findings(ReportSection& section);

}  // namespace deltabold::pipeline
