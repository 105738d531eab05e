#include "deltabold/roi/findings.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "deltabold/inference/participant_test.hpp"

namespace deltabold::roi {

std::vector<CorrectedP> correct_within_families(std::span<const double> p,
                                                std::span<const std::string> families) {
  std::map<std::string, double> family_sizes;
  for (std::size_t i = 0; i < p.size(); ++i) family_sizes[families[i]] += std::isnan(p[i]) ? 0 : 1;
  std::vector<CorrectedP> corrected(p.size());
  for (std::size_t i = 0; i < p.size(); ++i) {
    const double family_size = family_sizes[families[i]];
    if (!std::isnan(p[i])) corrected[i] = {std::min(1.0, p[i] * family_size), finding_alpha / family_size};
  }
  return corrected;
}

Association combine_scaling_associations(std::span<const Association> associations) {
  const auto combine_p = [&](stats::Correlation Association::*coefficient, bool is_permutation) {
    std::vector<inference::TestResult> results;
    results.reserve(associations.size());
    for (const Association& association : associations) {
      const stats::Correlation& correlation = association.*coefficient;
      results.push_back(
          {.statistic = correlation.r, .p = is_permutation ? association.p_permutation : correlation.p});
    }
    return inference::combine_scaling_tests(results);
  };
  Association combined = associations.front();
  for (const auto coefficient : {&Association::pearson, &Association::spearman, &Association::robust})
    (combined.*coefficient).p = combine_p(coefficient, false);
  combined.p_permutation = combine_p(&Association::pearson, true);
  return combined;
}

std::optional<std::size_t> find_decisive_observation(const Observations& data, const Association& association,
                                                     inference::Variance variance, double alpha) {
  constexpr double min_r_change = 0.5;
  inference::Terms terms{.groups = std::vector<int>(data.brain.size()),
                         .covariate = inference::Regressor{"behaviour", data.behaviour}};
  terms.adjust.reserve(data.adjust.size());
  for (const std::vector<double>& covariate : data.adjust) terms.adjust.push_back({"covariate", covariate});
  const inference::ParticipantValues values{{data.brain}};
  const auto find_index = [&](inference::Variance assumption, double threshold) {
    return inference::find_decisive_participant(inference::make_model(terms, assumption), values, threshold);
  };
  if (const auto index = find_index(variance, alpha)) return index;
  if (const auto index = find_index(inference::Variance::equal, alpha);
      index && is_outlier(association.influence[*index]))
    return index;
  const auto index = find_index(inference::Variance::equal, finding_alpha);
  if (!index) return std::nullopt;
  const Influence& influence = association.influence[*index];
  return is_outlier(influence) && std::abs(association.pearson.r - influence.r_without) > min_r_change
             ? index
             : std::nullopt;
}

}  // namespace deltabold::roi
