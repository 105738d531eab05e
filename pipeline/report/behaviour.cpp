// Behaviour as observed and as the models simulate it.
#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/fit/behaviour_simulation.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/fit/behaviour.hpp"
#include "pipeline/report/sections.hpp"

namespace deltabold::pipeline {
namespace {

using figures::Plot;

constexpr std::size_t max_panel_count = 24;

/// One entry of `behaviour`. The `by` column with the most levels runs along the axis; the others make
/// panels.
class SummaryRenderer {
 public:
  SummaryRenderer(const Results& results, const Entry<BehaviourConfig>& entry)
      : results_(results),
        entry_(entry),
        rows_(results.load_table("behaviour/" + bids::make_file_label(entry.name) + ".tsv")),
        by_(make_level_headings(results.study, entry.value)) {
    const std::vector<std::string>& names = rows_.get_names();
    const auto observed = std::ranges::find(names, analysis::observed_source);
    std::copy_if(observed, names.end(), std::back_inserter(sources_),
                 [&](const std::string& name) { return rows_.has_values(name); });

    if (by_.empty()) return;
    std::ranges::stable_sort(by_, {},
                             [&](const std::string& name) { return rows_.split_by_column(name).size(); });
    x_column_ = by_.back();
    by_.pop_back();
    for (const Rows& level : rows_.sort_by_column(x_column_).split_by_column(x_column_))
      levels_.push_back(level.get_text(x_column_));
    is_numeric_ = levels_.size() > 4 && std::ranges::all_of(levels_, [](const std::string& level) {
                    return parse_number(level).has_value();
                  });
    if (!is_numeric_ && !levels_.empty() && !parse_number(levels_.back()))
      std::ranges::sort(levels_, is_natural_less);
  }

  Figure make_figure() && {
    if (sources_.empty()) return {};
    figure_ = {{"behaviour", entry_.name},
               fmt::format("{}: the mean of {}", entry_.name, entry_.value.mean.get_source()),
               {},
               io::Table({"panel", "group", "source", "level", "n", "mean", "sem"})};
    figure_.caption += format_where_clause(entry_.value.where);
    if (x_column_.empty()) return make_participant_figure();
    std::vector<Rows> panels{rows_};
    for (const std::string& name : by_) {
      std::vector<Rows> finer;
      for (const Rows& panel : panels)
        std::ranges::move(panel.sort_by_column(name).split_by_column(name), std::back_inserter(finer));
      panels = std::move(finer);
    }
    width_ = panels.size() <= 2 || (!is_numeric_ && levels_.size() > 8) ? 480
             : panels.size() % 4 == 0                                   ? 238
                                                                        : 310;
    const auto drawn = std::span(panels).first(std::min(panels.size(), max_panel_count));
    if (results_.groups.names.size() == 1) {
      for (const Rows& panel : drawn) add_sources(panel);
    } else {
      for (std::size_t model = sources_.size() > 1 ? 1 : 0; model < sources_.size(); ++model) {
        for (const Rows& panel : drawn) add_groups(panel, model);
      }
    }
    unify_axis_ranges();
    figure_.caption += fmt::format(". Dots are observed{}, as means over participants ± 1 s.e.m.",
                                   sources_.size() == 1 ? ""
                                   : is_numeric_        ? " and lines are simulated from the fits"
                                                 : ", and the dashes beside them simulated from the fits");
    if (panels.size() > max_panel_count)
      figure_.caption +=
          fmt::format(" Only the first {} of {} cells are drawn.", max_panel_count, panels.size());
    return std::move(figure_);
  }

 private:
  Figure make_participant_figure() {
    std::vector<figures::Sample> samples;
    for (const std::string& source : sources_)
      std::ranges::move(results_.make_group_samples(rows_, source, source), std::back_inserter(samples));
    Plot plot = figures::make_dot_plot(entry_.name, {"Mean of " + entry_.value.mean.get_source()}, samples);
    plot.width = 470;
    return {figure_.name,
            figure_.caption + ", as observed and as each model simulates it. " + dot_plot_caption,
            {figures::draw_plot(plot)},
            rows_.to_table()};
  }

  std::string format_title(const Rows& rows) const {
    std::vector<std::string> cell;
    cell.reserve(by_.size());
    for (const std::string& name : by_)
      cell.push_back(parse_number(rows.get_text(name)) ? name + " = " + rows.get_text(name)
                                                       : rows.get_text(name));
    return cell.empty() ? entry_.name : join_strings(cell);
  }

  /// A panel in which colours tell the models apart. What was observed is drawn last, in front.
  void add_sources(const Rows& rows) {
    const std::string title = add_plot(format_title(rows));
    for (std::size_t i = sources_.size(); i-- > 0;)
      add_curve(rows, {title, "", sources_[i]}, sources_[i],
                i == 0 ? figures::text_colour : figures::get_category_colour(i - 1), i, sources_.size());
  }

  /// A panel for one model, in which colours tell the groups apart.
  void add_groups(const Rows& rows, std::size_t model) {
    const std::vector<std::string>& groups = results_.groups.names;
    const std::string title =
        add_plot(format_title(rows) + (model == 0 ? "" : ", against " + sources_[model]));
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const Rows group_rows = results_.select_group(rows, group);
      const figures::Colour colour = figures::get_category_colour(group);
      if (model > 0)
        add_curve(group_rows, {title, groups[group], sources_[model]}, "", colour, 2 * group + 1,
                  2 * groups.size());
      add_curve(group_rows, {title, groups[group], sources_[0]}, groups[group], colour, 2 * group,
                2 * groups.size());
    }
  }

  std::string add_plot(std::string title) {
    Plot& plot = plots_.emplace_back(Plot{.title = title,
                                          .x = {x_column_},
                                          .y = {"Mean of " + entry_.value.mean.get_source()},
                                          .width = width_});
    if (!is_numeric_) plot.x.categories = levels_;
    return title;
  }

  struct Origin {
    std::string panel;
    std::string group;
    std::string source;
  };

  /// On a categorical axis, the curve is offset to position `slot` of `slots`.
  void add_curve(const Rows& rows, const Origin& origin, const std::string& name, figures::Colour colour,
                 std::size_t slot, std::size_t slots) {
    figures::Curve curve{name, {colour, 1.6}};
    const Rows sorted = rows.sort_by_column(x_column_);
    for (const analysis::BehaviourMeanRow& summary : analysis::summarise_levels(
             origin.source, sorted.get_texts(x_column_), sorted.get_numbers(origin.source))) {
      const std::string& level = summary.labels.front();
      const auto position = double(std::ranges::find(levels_, level) - levels_.begin());
      curve.x.push_back(is_numeric_ ? parse_number(level).value_or(not_available)
                                    : position + 0.6 * ((double(slot) + 0.5) / double(slots) - 0.5));
      curve.mean.push_back(summary.mean);
      curve.error.push_back(summary.sem);
      figure_.data.add_row({origin.panel, origin.group.empty() ? "all" : origin.group, origin.source, level,
                            summary.n, summary.mean, summary.sem});
    }
    if (origin.source == sources_[0]) return figures::add_error_bars(plots_.back(), curve);
    if (is_numeric_) return figures::add_band(plots_.back(), curve);
    const double reach = 0.26 / double(slots);
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      figures::add_band(plots_.back(), {i == 0 ? name : "",
                                        curve.pen,
                                        {curve.x[i] - reach, curve.x[i] + reach},
                                        {curve.mean[i], curve.mean[i]},
                                        {curve.error[i], curve.error[i]}});
    }
  }

  void unify_axis_ranges() {
    std::vector<double> all;
    for (const Plot& plot : plots_) {
      for (const figures::Series& series : plot.series)
        all.insert(all.end(), series.y.begin(), series.y.end());
    }
    for (Plot& plot : plots_) {
      plot.y.includes = all;
      figure_.panels.push_back(figures::draw_plot(plot));
    }
  }

  const Results& results_;
  const Entry<BehaviourConfig>& entry_;
  Rows rows_;
  /// "observed", then the models that could simulate it.
  std::vector<std::string> sources_;
  std::vector<std::string> by_;
  std::string x_column_;
  std::vector<std::string> levels_;
  bool is_numeric_ = false;
  double width_ = 0;
  std::vector<Plot> plots_;
  Figure figure_;
};

}  // namespace

void add_behaviour(const Results& results, ReportSection& section) {
  if (results.config.behaviour.empty()) return;
  section.blocks.emplace_back(
      Heading{results.config.models.empty() ? "Observed behaviour" : "Observed and simulated behaviour"});
  for (const auto& entry : results.config.behaviour)
    section.blocks.emplace_back(SummaryRenderer(results, entry).make_figure());
}

}  // namespace deltabold::pipeline
