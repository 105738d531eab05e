#include "pipeline/config/neural.hpp"

#include <fmt/core.h>

#include <set>

namespace deltabold::pipeline {
namespace {

constexpr int max_point_count = 200;
constexpr const char* rois_help =
    "The ROIs. An atlas's name stands for all of its labels. Default: all ROIs.";

template <class T>
bool has_repeats(const std::vector<T>& values) {
  return std::set<T>(values.begin(), values.end()).size() < values.size();
}

}  // namespace

void ComparisonConfig::declare_keys(Keys& keys) {
  keys("designs", designs, "Two or more designs.").set_required();
  keys("rois", rois, rois_help);
  keys("maps", maps, "Whether to score the designs and select among them in every voxel too.");
}

void ComparisonConfig::check_constraints() const {
  if (designs.size() < 2 || has_repeats(designs)) {
    throw InputError("invalid_config", get_location("designs"),
                     "a comparison needs two or more designs, each named once", "list them: [a, b]");
  }
}

void SweepConfig::declare_keys(Keys& keys) {
  keys("parameter", parameter, "The one to vary, as `model.parameter`. The others keep their values.")
      .set_required();
  keys("effect", effect, "The contrast to report, as `design.contrast`. Its design is refitted.")
      .set_required();
  keys("range", range, "The first and last value of an even grid. Default: the parameter's bounds.")
      .set_item_count(2)
      .omit_unless_given();
  keys("points", points, "How many values that grid has. Default 11.").set_range(2, max_point_count);
  keys("values", values, "Explicit values, instead of an evenly spaced grid.").omit_unless_given();
  keys("rois", rois, rois_help);
}

void SweepConfig::check_constraints() const {
  if (has_key("values") && (has_key("range") || points))
    throw InputError("invalid_config", get_location("values"), "the grid is given twice",
                     "keep either values, or range and points");
  if (has_key("values") && (values.size() < 2 || values.size() > max_point_count || has_repeats(values))) {
    throw InputError("invalid_config", get_location("values"),
                     fmt::format("a sweep takes 2 to {} values, each once", max_point_count),
                     "list them: [0.1, 0.2, 0.4]");
  }
  if (has_key("range") && range[0] >= range[1])
    throw InputError("invalid_config", get_location("range"), "the range is empty",
                     "write range: [lowest, highest]");
}

void TimeCourseConfig::declare_keys(Keys& keys) {
  keys("event", event, "The event to lock to, as `design.event`.").set_required();
  keys("by", by, "What splits its occurrences: one of its modulators, or any expression.");
  keys("bins", bins,
       "Splits at each person's quantiles. Default: a course for each value, or 2 bins if there are over "
       "6 numbers.")
      .set_range(2, 10);
  keys("window", window, "The first and last time, in seconds from the event's onset.")
      .set_item_count(2)
      .set_range(-60, 120);
  keys("step", step, "Seconds between times. Default: the longest TR.").set_range(0.1, 20);
  keys.add_enum_key(
      "method", method, {{"deconvolve", Method::deconvolve}, {"average", Method::average}},
      "Least squares, which parts overlapping responses, or the plain mean of the scans at each "
      "lag.");
  keys("rois", rois, rois_help);
}

void TimeCourseConfig::check_constraints() const {
  if (bins && by.empty())
    throw InputError("invalid_config", get_location("bins"), "there is nothing to split by",
                     "add by, or remove bins");
  if (window[0] >= window[1])
    throw InputError("invalid_config", get_location("window"), "the window is empty",
                     "write window: [first, last], in seconds");
}

}  // namespace deltabold::pipeline
