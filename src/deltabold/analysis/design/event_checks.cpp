#include "deltabold/analysis/design/event_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/core/error.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

/// `values` has an entry for each occurrence, and `row_values` for each row of the participant's events.
stats::Correlation correlate_with_rows(const EventOccurrences& event, const std::vector<double>& values,
                                       const std::vector<double>& row_values) {
  std::vector<double> selected(event.rows.size());
  std::ranges::transform(event.rows, selected.begin(), [&](std::size_t row) { return row_values[row]; });
  return stats::compute_pearson(values, selected);
}

/// Whether `times` are the event's durations or, if they are clock times, its onsets.
bool has_response_timing(const StudyOccurrences& occurrences, const ResponseTimes& times) {
  constexpr double min_correlation = 0.95;
  for (const auto member : {&EventOccurrences::durations, &EventOccurrences::onsets}) {
    std::vector<double> correlations(occurrences.size());
    for (std::size_t i = 0; i < occurrences.size(); ++i)
      correlations[i] = correlate_with_rows(*occurrences[i], occurrences[i]->*member, times.values[i]).r;
    if (stats::compute_quantile(correlations, 0.5) > min_correlation) return true;
  }
  return false;
}

void check_modulator_against_times(const std::string& design_name, const EventSpec& event,
                                   std::size_t modulator_index, const StudyOccurrences& occurrences,
                                   const ResponseTimes& times, std::span<const std::string> participant_names,
                                   Diagnostics& diagnostics) {
  constexpr double min_correlation = 0.2;
  // A two-sided p of 0.001, so that a small study does not warn by chance.
  constexpr double min_z = 3.29;
  std::vector<double> correlations(occurrences.size(), not_available);
  double weighted_sum = 0, total_weight = 0;
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    const stats::Correlation correlation =
        correlate_with_rows(*occurrences[i], occurrences[i]->values[modulator_index], times.values[i]);
    if (correlation.n <= 3 || std::isnan(correlation.r)) continue;
    correlations[i] = correlation.r;
    weighted_sum += (correlation.n - 3) * std::atanh(std::clamp(correlation.r, -0.999, 0.999));
    total_weight += correlation.n - 3;
  }
  const double mean = stats::summarise_values(correlations).mean;
  if (!(std::abs(mean) >= min_correlation && std::abs(weighted_sum) > min_z * std::sqrt(total_weight)))
    return;
  std::vector<std::string> scope;
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    if (correlations[i] * std::copysign(1.0, mean) >= min_correlation) scope.push_back(participant_names[i]);
  }
  const ModulatorSpec& modulator = event.modulators[modulator_index];
  diagnostics.add_warning(
      {"modulator_follows_response_time", modulator.location,
       fmt::format("{}.{} may show only time on task: it correlates with the response time \"{}\" (mean r "
                   "= {:.2f}), with |r| of {} or more in",
                   design_name, modulator.powers[0], times.column, mean, min_correlation),
       fmt::format("add \"{}\" as a modulator of \"{}\", or add an event whose duration is the response time",
                   times.column, event.name),
       scope});
}

}  // namespace

void require_occurrences(const EventSpec& event, const StudyOccurrences& occurrences) {
  const auto has_rows = [](const EventOccurrences* participant) { return !participant->rows.empty(); };
  if (event.name == missed_event || std::ranges::any_of(occurrences, has_rows)) return;
  throw InputError("empty_event", event.location,
                   fmt::format("no row of any participant is an event \"{}\"", event.name),
                   "check the spelling and letter case in its where; the rows of missed trials belong only "
                   "to the event \"missed\"");
}

void warn_of_mixed_durations(const EventSpec& event, const StudyOccurrences& occurrences, bool has_microtime,
                             Diagnostics& diagnostics) {
  const auto has_mixed_durations = [](const EventOccurrences* participant) {
    const std::size_t impulse_count = std::ranges::count(participant->durations, 0.0);
    return impulse_count > 0 && impulse_count < participant->durations.size();
  };
  if (std::ranges::none_of(occurrences, has_mixed_durations)) return;
  diagnostics.add_warning(
      {"mixed_durations", event.location,
       fmt::format("event {} mixes durations of 0 with longer ones; each 0 counts as much as {}", event.name,
                   has_microtime ? "one microtime bin" : "one second"),
       "give the event one duration, or separate the two kinds with where"});
}

void check_modulator_scale(const EventSpec& event, std::size_t modulator_index,
                           const StudyOccurrences& occurrences,
                           std::span<const std::string> participant_names) {
  constexpr double max_sd_ratio = 5;
  if (event.standardise) return;
  std::vector<std::pair<double, std::string>> sds;
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    if (const double sd = stats::summarise_values(occurrences[i]->values[modulator_index]).sd;
        !std::isnan(sd))
      sds.emplace_back(sd, participant_names[i]);
  }
  if (sds.empty()) return;
  const auto [min_sd, max_sd] = std::ranges::minmax(sds);
  if (max_sd.first <= max_sd_ratio * min_sd.first) return;
  const ModulatorSpec& modulator = event.modulators[modulator_index];
  throw InputError(
      "invalid_config", modulator.location,
      fmt::format("the s.d. of \"{}\" ranges from {:.3g} in {} to {:.3g} in {}, so its scale "
                  "determines each participant's weight",
                  modulator.name, min_sd.first, min_sd.second, max_sd.first, max_sd.second),
      "add standardise: true to this event for effects per s.d. of each participant's signal, or "
      "standardise: false for effects per unit of it");
}

void check_prediction_error(const EventSpec& event, const PredictionError& prediction_error,
                            const StudyOccurrences& occurrences, Diagnostics& diagnostics) {
  constexpr double max_correlation = 0.9;
  std::vector<double> correlations;
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    const double r =
        correlate_with_rows(*occurrences[i], occurrences[i]->values[prediction_error.modulator_index],
                            prediction_error.outcomes[i])
            .r;
    if (r > max_correlation) correlations.push_back(r);
  }
  if (4 * correlations.size() < occurrences.size()) return;
  const auto [min_r, max_r] = std::ranges::minmax(correlations);
  const ModulatorSpec& modulator = event.modulators[prediction_error.modulator_index];
  diagnostics.add_warning(
      {"error_follows_outcome", modulator.location,
       fmt::format("the prediction error \"{}\" is nearly its outcome in {} of {} participants (r = "
                   "{:.2f} to {:.2f}), so its map may show only the outcome",
                   modulator.name, correlations.size(), occurrences.size(), min_r, max_r),
       !prediction_error.is_signed
           ? fmt::format("add the outcome, {}, as a modulator of \"{}\"", prediction_error.outcome_source,
                         event.name)
           : fmt::format("to test both terms, give \"{0}\":\n"
                         "    modulators:\n"
                         "      R: {1}\n"
                         "      V: ({1}) - ({2})\n"
                         "  A prediction error is then a positive effect of the outcome R with a "
                         "negative one of the expectation V",
                         event.name, prediction_error.outcome_source, prediction_error.modulator_source)});
}

void check_response_times(const std::string& design_name, std::span<const EventSpec> events,
                          std::span<const StudyOccurrences> occurrences, const ResponseTimes& times,
                          std::span<const std::string> participant_names, Diagnostics& diagnostics) {
  if (std::ranges::any_of(occurrences,
                          [&](const StudyOccurrences& event) { return has_response_timing(event, times); }))
    return;
  for (std::size_t e = 0; e < events.size(); ++e) {
    for (std::size_t m = 0; m < events[e].modulators.size(); ++m)
      check_modulator_against_times(design_name, events[e], m, occurrences[e], times, participant_names,
                                    diagnostics);
  }
}

}  // namespace deltabold::analysis
