#include "deltabold/analysis/design/events.hpp"

#include <algorithm>
#include <functional>

#include "deltabold/design/convolution.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {

std::vector<std::size_t> select_occurrences(const EventOccurrences& event, const RowRange& rows,
                                            const design::Sampling& sampling, bool keeps_unsampled) {
  constexpr double response_seconds = 32;
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < event.rows.size(); ++i) {
    const bool is_sampled = event.onsets[i] < double(sampling.scan_count) * sampling.tr &&
                            event.onsets[i] + event.durations[i] > -response_seconds;
    if (event.rows[i] >= rows.begin && event.rows[i] < rows.end && (is_sampled || keeps_unsampled))
      indices.push_back(i);
  }
  std::ranges::stable_sort(indices, {}, [&](std::size_t i) { return event.onsets[i]; });
  return indices;
}

design::Condition make_condition(const EventSpec& spec, const EventOccurrences& event,
                                 const std::vector<std::size_t>& indices) {
  const auto select_values = [&](const std::vector<double>& values) {
    std::vector<double> selected;
    selected.reserve(indices.size());
    for (const std::size_t i : indices) selected.push_back(values[i]);
    return selected;
  };
  design::Condition condition{event.name, select_values(event.onsets), select_values(event.durations)};
  condition.orthogonalise = spec.orthogonalise;
  for (std::size_t m = 0; m < spec.modulators.size(); ++m) {
    const double scale = spec.standardise == true ? stats::summarise_values(event.values[m]).sd : 1;
    std::vector<double> base = select_values(event.values[m]);
    for (double& value : base) value = scale > 0 ? value / scale : value;
    if (spec.centre) design::centre_values(base);
    std::vector<double> power(base.size(), 1);
    for (const std::string& name : spec.modulators[m].powers) {
      std::ranges::transform(power, base, power.begin(), std::multiplies());
      condition.modulators.push_back({name, power});
      if (spec.centre) design::centre_values(condition.modulators.back().values);
    }
  }
  return condition;
}

}  // namespace deltabold::analysis
