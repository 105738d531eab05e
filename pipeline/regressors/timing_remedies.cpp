#include "pipeline/regressors/timing_remedies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "deltabold/core/text.hpp"
#include "pipeline/config/column_name.hpp"

namespace deltabold::pipeline {
namespace {

using Reports = std::vector<RunTimingReport>;

/// A rewrite of one key of an event. The patterns take {onset}, {duration} and {where} as the user wrote
/// them, {column} for the column that `onset` reads, and {trial} for the start of the trial.
struct Conversion {
  expr::Expression EventPart::*member;
  const char* pattern;
  const char* cause;
};

/// In order of preference.
constexpr std::array<Conversion, 10> onset_conversions{{
    {&EventPart::where, "{where}{onset} > 0", "an onset of 0 or less marks an event that did not occur"},
    {&EventPart::onset, "{column}", "the column is already in seconds"},
    {&EventPart::onset, "{onset} / 1000", "the onsets are in milliseconds"},
    {&EventPart::onset, "{onset} - first(onset)",
     "the onsets are clock times (add the first row's time in the scan)"},
    {&EventPart::onset, "({column} - first(onset)) / 1000",
     "the onsets are clock times in milliseconds (add the first row's time in the scan)"},
    {&EventPart::onset, "{onset} - first({onset})",
     "the onsets are clock times (add the first one's time in the scan)"},
    {&EventPart::onset, "{trial} + {onset}", "the onsets count from the start of each trial"},
    {&EventPart::onset, "{trial} + {onset} / 1000",
     "the onsets are milliseconds from the start of each trial"},
    {&EventPart::onset, "{onset} / 10000", "the onsets are in tenths of a millisecond"},
    {&EventPart::onset, "{onset} * 60", "the onsets are in minutes"},
}};

constexpr std::array<Conversion, 4> duration_conversions{{
    {&EventPart::duration, "{duration} - {onset}", "the durations are end times"},
    {&EventPart::duration, "({duration} - {column}) / 1000", "the durations are end times in milliseconds"},
    {&EventPart::duration, "{duration} / 1000", "the durations are in milliseconds"},
    {&EventPart::duration, "{duration} / 10000", "the durations are in tenths of a millisecond"},
}};

std::string format_operand(const expr::Expression& expression) {
  const expr::Op op = expression.get_root().op;
  return op == expr::Op::name || op == expr::Op::number ? expression.get_source()
                                                        : "(" + expression.get_source() + ")";
}

/// End times have the unit of their onsets, and so have durations beside onsets in tenths of a millisecond.
bool matches_onset_unit(const Conversion& conversion, const EventLayout& event) {
  const std::string_view pattern = conversion.pattern, onset = event.parts[0].onset.get_source();
  if (!pattern.ends_with("/ 1000")) return true;
  return pattern.starts_with('(') ? onset.ends_with("1000") : !onset.ends_with("10000");
}

bool has_systematic_error(const RunTimingReport& run) {
  const auto& error = run.report.onset_error ? run.report.onset_error : run.report.duration_error;
  return error && error->is_systematic;
}

/// The event with conversions applied, and its reports.
struct Variant {
  EventLayout layout;
  Reports reports;
  std::vector<std::string> causes;
  /// "onset: onset / 1000".
  std::vector<std::string> settings;
};

class RemedySearch {
 public:
  RemedySearch(const DesignLayout& design, const EventLayout& event, const EventTimesChecker& checker)
      : event_(event), checker_(checker) {
    for (const EventLayout& other : design.events) {
      if (other.parts[0].starts_at_onset()) trial_onset_ = other.parts[0].onset.get_source();
    }
  }

  /// The first conversion that repairs most runs with errors of onsets, or of durations, and, unless
  /// `allows_new_errors`, leaves fewer runs with errors than it repairs. `base` itself if it has no such
  /// errors.
  std::optional<Variant> find_variant(const Variant& base, bool is_onset, bool allows_new_errors) const {
    const auto has_error = [&](const RunTimingReport& run) {
      return (is_onset ? run.report.onset_error : run.report.duration_error).has_value();
    };
    const std::size_t error_count = std::ranges::count_if(base.reports, has_error);
    if (error_count == 0) return base;
    for (const Conversion& conversion :
         is_onset ? std::span<const Conversion>(onset_conversions) : duration_conversions) {
      if (!is_onset && !matches_onset_unit(conversion, base.layout)) continue;
      Variant variant = base;
      if (!ErrorCollector().try_action([&] { apply_conversion(conversion, variant); }) ||
          variant.settings == base.settings)
        continue;
      variant.reports = checker_.check_variant(variant.layout);
      std::size_t repaired_count = 0, remaining_count = 0;
      bool loses_run = false;
      for (std::size_t i = 0; i < base.reports.size(); ++i) {
        const RunTimingReport& run = variant.reports[i];
        const design::TimingReport& report = run.report;
        const std::size_t unusual_count =
            is_onset ? report.outside_run_count + report.outside_trial_count : report.long_duration_count;
        // An expression that cannot be evaluated gives no occurrences.
        loses_run |= run.occurrence_count == 0 && base.reports[i].occurrence_count > 0;
        if (has_error(run)) {
          ++remaining_count;
        } else if (has_error(base.reports[i]) && 10 * unusual_count <= run.occurrence_count &&
                   (conversion.member == &EventPart::where || has_systematic_error(base.reports[i]))) {
          ++repaired_count;
        }
      }
      if (!loses_run && 2 * repaired_count > error_count &&
          (allows_new_errors || remaining_count < repaired_count))
        return variant;
    }
    return std::nullopt;
  }

 private:
  void apply_conversion(const Conversion& conversion, Variant& variant) const {
    const char* key = conversion.member == &EventPart::onset      ? "onset"
                      : conversion.member == &EventPart::duration ? "duration"
                                                                  : "where";
    for (std::size_t i = 0; i < event_.parts.size(); ++i) {
      const EventPart& part = event_.parts[i];
      const std::vector<std::string> names = part.onset.list_names();
      const std::string_view pattern = conversion.pattern;
      if (pattern.find("{column}") != std::string_view::npos && names.size() != 1) continue;
      if (pattern.starts_with("{trial}") && part.starts_at_onset()) continue;
      const std::string column = names.empty() ? "" : quote_column_name(names[0]);
      const std::string source =
          fmt::format(fmt::runtime(pattern), fmt::arg("onset", format_operand(part.onset)),
                      fmt::arg("duration", format_operand(part.duration)), fmt::arg("column", column),
                      fmt::arg("trial", trial_onset_),
                      fmt::arg("where", part.where.empty() ? "" : format_operand(part.where) + " and "));
      expr::Expression& expression = variant.layout.parts[i].*conversion.member;
      if (source == expression.get_source()) continue;
      expression = expr::Expression(source);
      const std::string setting = fmt::format("{}: {}", key, source);
      if (std::ranges::count(variant.settings, setting) == 0) variant.settings.push_back(setting);
    }
    variant.causes.emplace_back(conversion.cause);
  }

  const EventLayout& event_;
  const EventTimesChecker& checker_;
  std::string trial_onset_ = "onset";
};

/// The runs with errors as entries of dataset.exclude, where a subject denotes all its runs.
std::vector<std::string> list_exclusions(const Study& study, const Reports& reports) {
  std::map<std::size_t, bool> has_valid_run;
  for (const RunTimingReport& run : reports) has_valid_run[run.subject_index] |= !run.has_error();
  std::vector<std::string> names;
  for (const RunTimingReport& run : reports) {
    const Subject& subject = study.subjects[run.subject_index];
    const std::string name =
        has_valid_run[run.subject_index] ? subject.runs[run.run_index].get_stem() : subject.get_name();
    if (run.has_error() && (names.empty() || names.back() != name)) names.push_back(name);
  }
  return names;
}

}  // namespace

std::string find_timing_remedy(const Study& study, const DesignLayout& design, const EventLayout& event,
                               const Reports& reports, const EventTimesChecker& checker) {
  const RemedySearch search(design, event, checker);
  const auto find_variant = [&](bool allows_new_errors) {
    const std::optional<Variant> variant = search.find_variant({event, reports}, true, allows_new_errors);
    return variant ? search.find_variant(*variant, false, allows_new_errors).value_or(*variant) : variant;
  };
  const auto format_exclusion = [&](const Reports& remaining) {
    return fmt::format("list {} under dataset.exclude",
                       format_truncated_list(list_exclusions(study, remaining), 6));
  };
  const auto has_valid_run = [](const Reports& runs) {
    return !std::ranges::all_of(runs, &RunTimingReport::has_error);
  };

  std::optional<Variant> variant = find_variant(false);
  if (variant && !variant->settings.empty() && has_valid_run(variant->reports)) {
    const bool is_complete = std::ranges::none_of(variant->reports, &RunTimingReport::has_error);
    return fmt::format("if {}, write {}{}", join_strings(variant->causes, " and "),
                       join_strings(variant->settings, " and "),
                       is_complete ? "" : ", and " + format_exclusion(variant->reports));
  }
  if (std::ranges::none_of(reports, has_systematic_error))
    return "correct the value, or exclude its row with the event's where or with trials.missed";
  if (!has_valid_run(reports)) {
    return "give onset and duration in seconds, with onsets from the first volume; check the TR and the "
           "number "
           "of scans; and list any aborted scan under dataset.exclude";
  }
  variant = find_variant(true);
  if (variant && !variant->settings.empty()) {
    return fmt::format("if {} in these runs alone, correct their files ({} fits no other run); or {}",
                       join_strings(variant->causes, " and "), join_strings(variant->settings, " and "),
                       format_exclusion(reports));
  }
  return fmt::format("correct the events; or, as for an aborted scan, {}", format_exclusion(reports));
}

}  // namespace deltabold::pipeline
