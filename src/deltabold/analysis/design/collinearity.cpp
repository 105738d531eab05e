#include "deltabold/analysis/design/collinearity.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "deltabold/analysis/design/events.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {

InflationSummary summarise_inflation(const std::string& regressor, std::span<const double> vifs) {
  InflationSummary summary;
  std::size_t finite_count = 0;
  for (const double vif : vifs) {
    summary.max_vif = std::fmax(summary.max_vif, vif);
    finite_count += std::isfinite(vif) ? 1 : 0;
    summary.inestimable_run_count += std::isinf(vif) ? 1 : 0;
    summary.collinear_run_count += std::isfinite(vif) && vif > high_inflation ? 1 : 0;
  }
  // An event that is absent from some runs, or a modulator that is constant in them, is expected.
  if (finite_count == 0 && regressor != missed_event) summary.inestimable_run_count = vifs.size();
  if (2 * summary.collinear_run_count <= finite_count) summary.collinear_run_count = 0;
  return summary;
}

std::vector<RegressorPairRow> average_correlations(std::span<const RegressorPairRow> rows) {
  std::map<std::string, std::size_t> regressor_order;
  std::map<std::pair<std::string, std::string>, std::vector<double>> values_by_pair;
  std::vector<RegressorPairRow> means;
  for (const RegressorPairRow& row : rows) {
    regressor_order.try_emplace(row.regressor, regressor_order.size());
    std::vector<double>& values = values_by_pair[{row.regressor, row.other}];
    if (values.empty()) means.push_back({"", row.regressor, row.other});
    values.push_back(row.r);
  }
  for (RegressorPairRow& mean : means)
    mean.r = stats::summarise_values(values_by_pair.at({mean.regressor, mean.other})).mean;
  std::ranges::stable_sort(means, {},
                           [&](const RegressorPairRow& mean) { return regressor_order.at(mean.regressor); });
  return means;
}

}  // namespace deltabold::analysis
