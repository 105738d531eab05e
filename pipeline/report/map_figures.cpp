#include "pipeline/report/map_figures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/group/rows.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/figures/text.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::ClusterRow;

using figures::Overlay;

constexpr std::size_t max_peaks_per_cluster = 3;
constexpr std::size_t max_significant_count = 50;
constexpr std::size_t max_nonsignificant_count = 4;

/// "(-12, 10, -6)".
std::string format_coordinates(const Rows& rows, std::size_t row = 0) {
  const auto format_axis = [&](const ColumnName& axis) {
    return figures::format_tenths(rows.get_number(axis, row));
  };
  return fmt::format("({}, {}, {})", format_axis(&ClusterRow::x_mm), format_axis(&ClusterRow::y_mm),
                     format_axis(&ClusterRow::z_mm));
}

std::size_t find_peak_voxel(const io::Image& image) {
  return std::ranges::max_element(image.values, {},
                                  [](float value) { return std::isnan(value) ? 0 : std::abs(value); }) -
         image.values.begin();
}

Overlay make_overlay(const DisplayMap& map) {
  Overlay overlay{map.thresholded, Overlay::Kind::signed_statistic, map.height, map.height + 1, "z"};
  for (const float value : map.thresholded.values) {
    if (value == 0 || !std::isfinite(value)) continue;
    overlay.low = std::min<double>(overlay.low, std::abs(value));
    overlay.high = std::max<double>(overlay.high, std::abs(value));
  }
  return overlay;
}

/// The clusters that passed, with their highest peaks, and then the highest of the others.
Rows select_listed_peaks(const Rows& peaks) {
  std::size_t passed = 0;
  std::size_t remaining_count = 0;
  const Rows kept = peaks.filter_rows([&](std::size_t row) {
    if (!std::isnan(peaks.get_number(&ClusterRow::cluster_k, row)))
      remaining_count =
          peaks.get_number(&ClusterRow::significant, row) != 0 && ++passed <= max_significant_count
              ? max_peaks_per_cluster
              : 0;
    return remaining_count > 0 && remaining_count-- > 0;
  });
  return kept.concatenate_rows(
      peaks.filter_rows(&ClusterRow::significant, "0").take_first_rows(max_nonsignificant_count));
}

std::shared_ptr<const ViewerMap> make_viewer_map(const DisplayMap& map, const Overlay& overlay,
                                                 const Underlay& underlay, const Underlays& underlays) {
  if (!underlay.nifti) return nullptr;
  const auto to_nifti = [&](io::Image image) {
    for (float& value : image.values) value = std::isnan(value) ? 0 : std::clamp(value, -300.0F, 300.0F);
    return image.values[find_peak_voxel(image)] == 0 ? "" : underlays.encode_nifti(image, 0.01);
  };
  const bool has_positive = !map.peaks.filter_rows(&ClusterRow::sign, "1").empty();
  const bool has_negative = !map.peaks.filter_rows(&ClusterRow::sign, "-1").empty();
  io::Image others = map.z;
  for (std::size_t i = 0; i < others.values.size(); ++i) {
    const float z = others.values[i];
    if (!(std::abs(z) > map.height && (z > 0 ? has_positive : has_negative)) ||
        map.thresholded.values[i] != 0)
      others.values[i] = 0;
  }
  return std::make_shared<ViewerMap>(ViewerMap{map.title, underlay.nifti, to_nifti(map.thresholded),
                                               to_nifti(others), overlay.low, overlay.high});
}

}  // namespace

Rows DisplayMap::select_significant_peaks() const {
  return peaks.filter_rows([&](std::size_t row) {
    return peaks.get_number(&ClusterRow::cluster_k, row) > 0 &&
           peaks.get_number(&ClusterRow::significant, row) != 0;
  });
}

std::vector<Block> make_map_blocks(const DisplayMap& map, const Underlay& underlay,
                                   const Underlays& underlays) {
  const Overlay overlay = make_overlay(map);
  Figure figure{
      map.name, map.caption, {underlay.renderer.draw_glass_brain(overlay, map.title)}, map.peaks.to_table()};
  const Rows passed = map.select_significant_peaks();
  for (std::size_t row = 0; row < std::min(passed.size(), map.slices) && passed.has_values(&ClusterRow::x_mm);
       ++row) {
    const io::Point peak{passed.get_number(&ClusterRow::x_mm, row), passed.get_number(&ClusterRow::y_mm, row),
                         passed.get_number(&ClusterRow::z_mm, row)};
    figure.panels.push_back(underlay.renderer.draw_slices(
        overlay, peak,
        fmt::format("Peak at {}, in {}", format_coordinates(passed, row),
                    format_count(std::size_t(passed.get_number(&ClusterRow::cluster_k, row)), "voxel"))));
  }
  const std::size_t strongest = find_peak_voxel(map.thresholded);
  const bool is_blank = map.thresholded.values[strongest] == 0;
  if (figure.panels.size() == 1 && !is_blank)
    figure.panels.push_back(underlay.renderer.draw_slices(overlay, map.thresholded.grid.get_centre(strongest),
                                                          "The highest peak"));
  figure.caption += is_blank ? " Nothing passed." : " " + underlay.format_caption();

  TableBlock listing{fmt::format("Clusters above z = {:.2f}, with their highest peaks in mm.", map.height),
                     select_listed_peaks(map.peaks),
                     {{&ClusterRow::cluster_k, "Voxels", Column::count}}};
  if (!listing.rows.filter_rows(&ClusterRow::sign, "-1").empty())
    listing.columns.push_back({&ClusterRow::sign, "Sign", Column::sign});
  if (listing.rows.size() < map.peaks.size()) listing.caption += " Lower ones are left out here.";
  listing.columns.insert(listing.columns.end(), map.columns.begin(), map.columns.end());
  listing.columns.insert(listing.columns.end(), {{&ClusterRow::peak_z, "Peak z"},
                                                 {&ClusterRow::x_mm, "x", Column::count},
                                                 {&ClusterRow::y_mm, "y", Column::count},
                                                 {&ClusterRow::z_mm, "z", Column::count},
                                                 {&ClusterRow::label, "Region", Column::text},
                                                 {&ClusterRow::significant, "Kept", Column::yes_no}});
  if (map.peaks.filter_rows(&ClusterRow::significant, "0").empty())
    listing.columns.pop_back();
  else
    listing.highlight_column = "significant";
  listing.has_subrows = true;
  if (!listing.rows.empty()) listing.map = make_viewer_map(map, overlay, underlay, underlays);
  return {std::move(figure), std::move(listing)};
}

Figure make_overlap_figure(const std::string& name, const std::vector<DisplayMap>& maps, int sign,
                           const Underlay& underlay) {
  constexpr std::size_t max_map_count = 5;
  if (maps.size() > max_map_count) return {};
  const io::Grid& grid = maps.front().thresholded.grid;
  Overlay overlay{{grid, 1, std::vector<float>(grid.size())}, Overlay::Kind::labels};
  std::vector<figures::Sampler> samplers;
  std::vector<std::string> titles;
  for (const DisplayMap& map : maps) {
    overlay.labels.emplace_back(map.title + " only", figures::get_category_colour(samplers.size()));
    samplers.emplace_back(map.thresholded);
    titles.push_back(map.title);
  }
  overlay.labels.emplace_back(maps.size() > 2 ? "several" : "", figures::Colour{86, 180, 233});
  overlay.labels.emplace_back(maps.size() > 2 ? "all" : "both", figures::Colour{240, 210, 40});

  std::vector<std::size_t> sizes(overlay.labels.size());
  // The slices go through the voxel that most maps have, and among those where the weakest map is strongest.
  std::tuple<std::size_t, float, std::size_t> best;
  for (std::size_t i = 0; i < grid.size(); ++i) {
    std::size_t count = 0;
    std::size_t label = 0;
    float weakest = std::numeric_limits<float>::max();
    for (std::size_t k = 0; k < maps.size(); ++k) {
      const float z = float(sign) * samplers[k].sample_nearest(grid.get_centre(i));
      if (!(z > 0)) continue;
      label = ++count == 1 ? k : count < maps.size() ? maps.size() : maps.size() + 1;
      weakest = std::min(weakest, z);
    }
    if (count == 0) continue;
    overlay.map.values[i] = float(label + 1);
    ++sizes[label];
    best = std::max(best, {count, weakest, i});
  }

  Figure figure{{"overlap", name},
                fmt::format("Where {} have {} effects, each at its own threshold. They share {}.",
                            join_strings(titles, " and "), sign > 0 ? "positive" : "negative",
                            format_count(sizes.back(), "voxel")),
                {underlay.renderer.draw_glass_brain(overlay, "Overlap " + quote_name(name))},
                io::Table({"maps", "n_voxels"})};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!overlay.labels[i].first.empty()) figure.data.add_row({overlay.labels[i].first, sizes[i]});
  }
  if (std::get<0>(best) == 0) return figure;
  figure.panels.push_back(underlay.renderer.draw_slices(overlay, grid.get_centre(std::get<2>(best)),
                                                        "Overlap " + quote_name(name)));
  figure.caption += " " + underlay.format_caption();
  return figure;
}

MapEntry make_map_entry(const DisplayMap& map, const std::string& cluster_label, std::vector<Block> blocks) {
  const Rows passed = map.select_significant_peaks();
  MapEntry entry{{map.title,
                  passed.empty() ? "no " + cluster_label : format_count(passed.size(), cluster_label), false,
                  std::move(blocks)}};
  if (passed.empty()) return entry;
  if (const std::size_t negative = passed.filter_rows(&ClusterRow::sign, "-1").size(); negative > 0)
    entry.collapsible.note +=
        negative == passed.size() ? " (negative)" : fmt::format(" ({} negative)", negative);
  const Rows maximum = passed.select_max_rows(&ClusterRow::peak_z);
  entry.finding = fmt::format(
      "{}: {}; {}{}{}.", map.title + (map.comparison.empty() ? "" : ", in " + map.comparison),
      entry.collapsible.note, passed.size() > 1 ? "the highest peak has " : "its peak has ",
      format_statistic("z", maximum.get_number(&ClusterRow::sign) * maximum.get_number(&ClusterRow::peak_z)),
      maximum.has_values(&ClusterRow::x_mm) ? " at " + format_coordinates(maximum) : "");
  return entry;
}

void truncate_findings(ReportSection& section) {
  constexpr std::size_t max_count = 12;
  if (section.findings.size() <= max_count + 1) return;
  const std::size_t rest = section.findings.size() - max_count;
  section.findings.resize(max_count);
  section.findings.push_back({fmt::format("{} more maps have clusters.", rest)});
}

}  // namespace deltabold::pipeline
