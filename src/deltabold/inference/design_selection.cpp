#include "deltabold/inference/design_selection.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/glm/group_evidence.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::inference {
namespace {

using Values = std::vector<double>;

bool is_missing(double value) { return std::isnan(value); }

}  // namespace

DesignEvidence::DesignEvidence(std::vector<Values> evidence, std::size_t design_count)
    : evidence_(std::move(evidence)), design_count_(design_count) {
  std::erase_if(evidence_, [](const Values& values) { return std::ranges::any_of(values, is_missing); });
}

Values DesignEvidence::get_values(std::size_t design) const {
  Values values(evidence_.size());
  std::ranges::transform(evidence_, values.begin(), [design](const Values& row) { return row[design]; });
  return values;
}

std::size_t DesignEvidence::count_wins(std::size_t design) const {
  return std::ranges::count_if(evidence_, [design](const Values& row) {
    return std::ranges::count_if(row, [&](double value) { return value >= row[design]; }) == 1;
  });
}

bool DesignEvidence::has_predictive_evidence(std::size_t design) const {
  const Values values = get_values(design);
  return values.size() >= glm::min_prior_participants && stats::summarise_values(values).mean > 0 &&
         test_mean(values).p / 2 < 0.05;
}

learning::ModelSelection DesignEvidence::select_designs() const {
  if (evidence_.size() >= glm::min_prior_participants) return learning::select_models(evidence_);
  const Values missing(design_count_, not_available);
  return {missing, missing, missing, not_available};
}

std::size_t find_leader(const learning::ModelSelection& selection) {
  return std::ranges::max_element(selection.frequency) - selection.frequency.begin();
}

std::vector<ProfilePoint> summarise_profiles(const std::vector<Values>& evidence, std::size_t point_count) {
  std::vector<Values> profiles = evidence;
  std::erase_if(profiles, [](const Values& values) { return std::ranges::all_of(values, is_missing); });
  // A participant's level is their mean over the values that all have or, if there is none, over their own.
  std::vector<std::size_t> complete_points;
  for (std::size_t point = 0; point < point_count; ++point) {
    if (std::ranges::none_of(profiles, [point](const Values& values) { return is_missing(values[point]); }))
      complete_points.push_back(point);
  }
  Values levels(profiles.size()), selected(complete_points.size());
  std::ranges::transform(profiles, levels.begin(), [&](const Values& values) {
    std::ranges::transform(complete_points, selected.begin(),
                           [&](std::size_t point) { return values[point]; });
    return stats::summarise_values(selected.empty() ? values : selected).mean;
  });
  const double mean_level = stats::summarise_values(levels).mean;
  std::vector<ProfilePoint> points(point_count);
  Values differences(profiles.size());
  for (std::size_t point = 0; point < point_count; ++point) {
    std::ranges::transform(profiles, levels, differences.begin(),
                           [point](const Values& values, double level) { return values[point] - level; });
    const stats::Summary summary = stats::summarise_values(differences);
    points[point] = {summary.n, mean_level + summary.mean, summary.sem};
  }
  return points;
}

std::optional<std::size_t> find_profile_peak(std::span<const double> evidence) {
  double minimum = not_available, maximum = not_available;
  for (const double value : evidence) {
    minimum = std::fmin(minimum, value);
    maximum = std::fmax(maximum, value);
  }
  // A parameter that only scales a regressor leaves a flat profile.
  if (!(maximum - minimum > 1e-4 * (1 + std::abs(maximum)))) return std::nullopt;
  return std::ranges::find(evidence, maximum) - evidence.begin();
}

}  // namespace deltabold::inference
