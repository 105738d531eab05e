#include "deltabold/study/cohort.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "deltabold/core/text.hpp"

namespace deltabold {

std::vector<double> Participant::combine_sessions(
    const std::function<std::vector<double>(std::size_t)>& values_of) const {
  const auto average_cell = [&](const std::vector<std::size_t>& cell) {
    std::vector<double> mean = values_of(cell.front());
    std::vector<int> counts(cell.size() > 1 ? mean.size() : 0, 1);
    for (std::size_t next = 1; next < cell.size(); ++next) {
      const std::vector<double> values = values_of(cell[next]);
      for (std::size_t i = 0; i < mean.size(); ++i) {
        if (std::isnan(values[i])) continue;
        mean[i] = std::isnan(mean[i]) ? values[i] : mean[i] + (values[i] - mean[i]) / ++counts[i];
      }
    }
    return mean;
  };
  std::vector<double> last = average_cell(cells.back());
  if (cells.size() == 1) return last;
  std::vector<double> differences;
  for (std::size_t level = 0; level + 1 < cells.size(); ++level) {
    std::ranges::transform(average_cell(cells[level]), last, std::back_inserter(differences), std::minus{});
  }
  return differences;
}

std::vector<double> Participant::combine_variances(
    const std::function<std::vector<double>(std::size_t)>& get_variances) const {
  std::vector<double> total;
  for (const std::vector<std::size_t>& cell : cells) {
    std::vector<double> sums, counts;
    for (const std::size_t subject : cell) {
      const std::vector<double> variances = get_variances(subject);
      sums.resize(variances.size());
      counts.resize(variances.size());
      for (std::size_t i = 0; i < variances.size(); ++i) {
        if (std::isnan(variances[i])) continue;
        sums[i] += variances[i];
        ++counts[i];
      }
    }
    total.resize(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) total[i] += sums[i] / (counts[i] * counts[i]);
  }
  return total;
}

inference::ParticipantValues Cohort::combine_values(
    const std::function<double(std::size_t)>& get_value) const {
  inference::ParticipantValues values{std::vector<std::vector<double>>(get_component_count())};
  for (const Participant& participant : participants) {
    const std::vector<double> components =
        participant.combine_sessions([&](std::size_t subject) { return std::vector{get_value(subject)}; });
    for (std::size_t i = 0; i < components.size(); ++i) values.components[i].push_back(components[i]);
  }
  return values;
}

std::vector<std::string> Cohort::get_ids() const {
  std::vector<std::string> result(participants.size());
  std::ranges::transform(participants, result.begin(), &Participant::id);
  return result;
}

std::string Cohort::format_description() const {
  std::vector<std::string> parts{fmt::format("{} participants", participants.size())};
  const auto compare_names = [&](const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(join_strings(names, names.size() == 2 ? " minus " : " against "));
  };
  std::vector<std::string> groups = terms.group_names;
  for (int i = 0; i < std::ssize(groups); ++i)
    groups[i] += fmt::format(" ({})", std::ranges::count(terms.groups, i));
  compare_names(groups);
  compare_names(levels);
  if (terms.covariate) parts.push_back("slope on " + terms.covariate->name);
  return join_strings(parts);
}

}  // namespace deltabold
