#include "deltabold/analysis/fit/subject_fits.hpp"

#include <fmt/core.h>

#include <cmath>

#include "deltabold/core/error.hpp"

namespace deltabold::analysis {

SubjectFits fit_subjects(const ModelSpec& spec, std::span<const SubjectId> subjects,
                         const std::vector<std::size_t>& indices, bool needs_intervals,
                         const FitProgressFactory& start_progress) {
  std::vector<learning::Participant> participants;
  for (const std::size_t index : indices) {
    const std::string& name = spec.shared.empty() ? subjects[index].name : subjects[index].participant_id;
    if (participants.empty() || participants.back().name != name)
      participants.push_back({name, {}, spec.shared});
    participants.back().sessions.push_back({spec.trials.by_subject[index], spec.given[index]});
  }
  learning::FitOptions options{spec.method, spec.seed, spec.min_search_count,
                               needs_intervals && spec.has_intervals};
  if (start_progress) options.on_participant = start_progress(participants.size());
  const learning::StudyFit fit = learning::fit_study(spec.model, participants, options);

  SubjectFits result{indices, {}, fit.population, fit.converged};
  for (const auto& participant : fit.people)
    result.fits.insert(result.fits.end(), participant.begin(), participant.end());
  std::vector<std::string> failed;
  for (std::size_t index = 0; index < indices.size(); ++index) {
    learning::SessionFit& session_fit = result.fits[index];
    const bool lacks_history = session_fit.scored.empty() && session_fit.free_parameters > 0;
    if (!std::isfinite(session_fit.nll + session_fit.nll_ml) || lacks_history)
      failed.push_back(subjects[indices[index]].name);
    session_fit.free_parameters += spec.imported_parameter_count;
  }
  if (failed.empty()) return result;
  throw InputError(
      "fit_failed", spec.location, fmt::format("{} has no finite likelihood for the responses", spec.name),
      "check the given values and the bounds, and in a rules file each division, root, logarithm and n/a",
      failed);
}

}  // namespace deltabold::analysis
