#include "deltabold/analysis/fit/model_spec.hpp"

#include <map>
#include <set>

#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {

std::vector<std::string> ModelSpec::list_free_names() const {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < model.parameters.size(); ++index) {
    if (is_free(index)) names.push_back(model.parameters[index].name);
  }
  return names;
}

int count_participants(std::span<const SubjectId> subjects, std::span<const std::size_t> indices) {
  std::set<std::string> ids;
  for (const std::size_t index : indices) ids.insert(subjects[index].participant_id);
  return int(ids.size());
}

std::vector<double> average_sessions(std::span<const SubjectId> subjects, std::span<const double> values) {
  std::map<std::string, std::vector<double>> sessions;
  for (std::size_t i = 0; i < values.size(); ++i) sessions[subjects[i].participant_id].push_back(values[i]);
  std::vector<double> means;
  means.reserve(sessions.size());
  for (const auto& entry : sessions) means.push_back(stats::summarise_values(entry.second).mean);
  return means;
}

}  // namespace deltabold::analysis
