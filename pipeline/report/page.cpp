#include "pipeline/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/figures/text.hpp"
#include "pipeline/fingerprint/version.hpp"
#include "pipeline/report/templates.hpp"

namespace deltabold::pipeline {
namespace {

constexpr std::size_t max_row_count = 1000;
constexpr double figure_width = 1000;

std::string format_cell(const Rows& rows, const Column& column, std::size_t row) {
  const double value = rows.get_number(column.name, row);
  if (column.format == Column::text || std::isnan(value)) return rows.get_text(column.name, row);
  if (column.format == Column::yes_no) return value == 0 ? "no" : "yes";
  if (column.format == Column::sign) return value > 0 ? "+" : "−";
  if (column.format == Column::count) return figures::format_tenths(value);
  return column.format == Column::p ? figures::format_p_value(value) : figures::format_rounded_number(value);
}

class PageWriter {
 public:
  std::map<std::string, std::string> write_page(const Report& content) && {
    Fields page{{{"title", content.title},
                 {"subtitle", content.subtitle},
                 {"version", std::string(get_version())},
                 {"style", std::string(get_template_file("page.css"))},
                 {"script", std::string(get_template_file("page.js"))},
                 {"attention", render_blocks(content.warning_blocks)}}};
    for (const auto& [number, noun] : content.counts)
      page.lists["counts"].push_back(
          {{{"number", std::to_string(number)}, {"noun", noun + (number == 1 ? "" : "s")}}});
    for (const ReportSection& section : content.sections) {
      if (section.blocks.empty()) continue;
      const Fields link{{{"name", section.title}, {"id", to_lower(section.title)}}};
      page.lists["chapters"].emplace_back(link).texts["blocks"] = render_blocks(section.blocks);
      for (const Finding& finding : section.findings) {
        if (&finding == section.findings.data()) page.lists["topics"].push_back(link);
        const std::string target =
            finding.figure.empty() ? to_lower(section.title) : anchors_[finding.figure];
        page.lists["topics"].back().lists["findings"].push_back(
            {{{"text", finding.text}, {"target", target}}});
      }
    }
    page.set_flag("has_findings", page.lists.contains("topics"));
    if (!viewer_.lists.empty()) {
      viewer_.texts = {{"library", std::string(get_viewer_library())},
                       {"script", std::string(get_template_file("viewer.js"))}};
      page.texts["viewer"] = render_template("viewer.html", viewer_);
    }
    files_["report.html"] = render_template("page.html", page);
    return std::move(files_);
  }

  std::string operator()(const Heading& heading) {
    return render_template("text.html", {{{"heading", heading.text}}});
  }
  std::string operator()(const Paragraph& paragraph) {
    return render_template("text.html", {{{"paragraph", paragraph.text}}});
  }

  std::string operator()(const CollapsibleBlock& fold) {
    if (fold.blocks.empty()) return "";
    Fields fields{{{"title", fold.title}, {"note", fold.note}, {"blocks", render_blocks(fold.blocks)}}};
    fields.set_flag("open", fold.open);
    return render_template("fold.html", fields);
  }

  std::string operator()(const Figure& figure) {
    if (figure.panels.empty()) return "";
    const std::string id = make_unique_name(figure.name);
    files_["figures/" + id + ".svg"] = figures::arrange_panels(figure.panels, figure_width).to_svg() + "\n";
    files_["figures/" + id + ".tsv"] = io::to_tsv(figure.data);
    Fields fields{{{"id", id}, {"caption", figure.caption}}};
    for (const figures::Drawing& panel : figure.panels)
      fields.lists["panels"].push_back({{{"svg", panel.to_svg()}}});
    return render_template("figure.html", fields);
  }

  std::string operator()(const TableBlock& listing) {
    const Rows& rows = listing.rows;
    if (rows.empty()) return "";
    std::vector<Column> columns = listing.columns;
    std::erase_if(columns, [&](const Column& column) {
      return !rows.has_values(column.name) && std::ranges::count(listing.required, column.name.text) == 0;
    });
    Fields fields{{{"caption", listing.caption},
                   {"source", rows.get_source()},
                   {"map", listing.map ? add_to_viewer(*listing.map) : ""},
                   {"abridged",
                    rows.size() > max_row_count ? fmt::format("{} of {}", max_row_count, rows.size()) : ""}}};
    fields.set_flag("sortable", !listing.has_subrows);
    for (const Column& column : columns) {
      Fields& heading = fields.lists["columns"].emplace_back(
          Fields{{{"name", column.name.text}, {"heading", column.heading}}});
      heading.set_flag("is_text", column.format == Column::text);
    }
    for (std::size_t row = 0; row < std::min(rows.size(), max_row_count); ++row)
      fields.lists["rows"].push_back(make_table_row(listing, columns, row));
    return render_template("table.html", fields);
  }

 private:
  std::string render_blocks(const std::vector<Block>& blocks) {
    std::string markup;
    for (const Block& block : blocks) markup += std::visit(*this, block);
    return markup;
  }

  static Fields make_table_row(const TableBlock& listing, const std::vector<Column>& columns,
                               std::size_t row) {
    const Rows& rows = listing.rows;
    Fields fields{{{"position", std::to_string(rows.get_position(row))}}};
    const bool continues = listing.has_subrows && rows.get_text(columns[0].name, row) == "n/a";
    fields.set_flag("stressed", rows.get_number(listing.highlight_column, row) == 1);
    if (listing.map)
      fields.texts["mm"] = join_strings(
          {rows.get_text("x_mm", row), rows.get_text("y_mm", row), rows.get_text("z_mm", row)}, " ");
    for (const Column& column : columns) {
      const std::string text = format_cell(rows, column, row);
      Fields& cell =
          fields.lists["cells"].emplace_back(Fields{{{"text", continues && text == "n/a" ? "" : text}}});
      cell.set_flag("is_text", column.format == Column::text);
    }
    return fields;
  }

  /// Also where names differ only in letter case, which some file systems ignore.
  std::string make_unique_name(const std::vector<std::string>& parts) {
    constexpr std::size_t longest = 200;
    std::vector<std::string> labels(parts.size());
    std::ranges::transform(parts, labels.begin(), bids::make_file_label);
    std::string name = join_strings(labels, "_").substr(0, longest);
    if (const int count = ++uses_[to_lower(name)]; count > 1) name += fmt::format("-{}", count);
    return anchors_[parts] = name;
  }

  std::string add_volume(const std::string& bytes) {
    if (bytes.empty()) return "";
    const auto [known, is_new] = volumes_.emplace(&bytes, fmt::format("volume-{}", volumes_.size()));
    if (is_new)
      viewer_.lists["volumes"].push_back({{{"id", known->second}, {"bytes", figures::encode_base64(bytes)}}});
    return known->second;
  }

  std::string add_to_viewer(const ViewerMap& map) {
    std::string id = std::to_string(viewer_.lists["maps"].size());
    viewer_.lists["maps"].push_back({{{"id", id},
                                      {"title", map.title},
                                      {"background", add_volume(*map.background)},
                                      {"significant", add_volume(map.significant)},
                                      {"others", add_volume(map.nonsignificant)},
                                      {"low", format_number(map.low)},
                                      {"high", format_number(map.high)}}});
    return id;
  }

  std::map<std::string, std::string> files_;
  std::map<std::string, int> uses_;
  std::map<std::vector<std::string>, std::string> anchors_;
  std::map<const std::string*, std::string> volumes_;
  Fields viewer_;
};

}  // namespace

std::map<std::string, std::string> render_report_files(const Report& content) {
  return PageWriter().write_page(content);
}

}  // namespace deltabold::pipeline
