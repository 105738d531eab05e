#include "pipeline/init/init.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

#include "deltabold/bids/layout.hpp"
#include "deltabold/stats/classical.hpp"
#include "pipeline/init/draft.hpp"
#include "pipeline/load/partial_study.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trials.hpp"
#include "pipeline/plan/analysis.hpp"
#include "pipeline/regressors/events.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* draft_file = "study.yaml";
constexpr std::size_t max_scan_count = 100'000;

struct CheckedDraft {
  DraftSettings settings;
  Draft draft;
  std::vector<Diagnostic> errors;

  /// An empty `kinds` counts all errors. An error counts once for each run that it names.
  std::size_t count_errors(const std::vector<std::string>& kinds) const {
    std::size_t count = 0;
    for (const Diagnostic& error : errors) {
      if (kinds.empty() || std::ranges::count(kinds, error.kind) > 0)
        count += std::max<std::size_t>(1, error.scope.size());
    }
    return count;
  }
};

/// For each run, the number of scans that covers its drafted events and the response to them.
std::vector<double> count_required_scans(const Study& study) {
  constexpr double response_seconds = 20;
  std::vector<double> counts;
  for (const DesignLayout& design : make_design_layouts(study.config)) {
    for (const std::size_t index : study.list_selected_subjects()) {
      const Subject& subject = study.subjects[index];
      std::map<std::size_t, double> end_times;
      ErrorCollector ignored;
      for (const Occurrences& event :
           find_occurrences(design, subject, make_event_scope(study, subject), ignored)) {
        for (std::size_t i = 0; i < event.rows.size(); ++i) {
          double& end_time = end_times[get_row_run(subject.trials, event.rows[i])];
          end_time = std::max(end_time, event.onsets[i] + event.durations[i]);
        }
      }
      for (const auto& [run, end_time] : end_times)
        counts.push_back(std::ceil((end_time + response_seconds) / subject.runs[run].tr));
    }
  }
  return counts;
}

/// Covers the longest run, except for runs so long that their times must be in another unit.
std::optional<std::size_t> guess_scan_count(const Survey& survey, DraftSettings settings) {
  constexpr double max_ratio_to_median = 10;
  settings.scan_count = max_scan_count;
  std::vector<double> counts;
  ErrorCollector().try_action([&] {
    const Config config = read_config(parse_yaml(write_draft(survey, settings).text, draft_file));
    counts = count_required_scans(load_partial_study(config, {}, LoadLevel::designs).study);
  });
  if (counts.empty()) return std::nullopt;
  const double limit = max_ratio_to_median * stats::compute_quantile(counts, 0.5);
  std::erase_if(counts, [&](double count) { return count > limit; });
  return std::size_t(std::clamp(std::ranges::max(counts), 2.0, double(max_scan_count)));
}

CheckedDraft check_draft(const Survey& survey, DraftSettings settings) {
  if (settings.needs_scan_count) settings.scan_count = guess_scan_count(survey, settings);
  CheckedDraft result{settings, write_draft(survey, settings)};
  try {
    check_study(parse_yaml(result.draft.text, draft_file), {});
  } catch (const InputError& error) {
    result.errors = error.get_errors();
  }
  return result;
}

/// Other readings of the data, which may remove errors of some kinds.
struct Alternatives {
  /// Empty for all kinds.
  std::vector<std::string> kinds;
  std::vector<DraftSettings> settings;
};

std::vector<Alternatives> list_alternatives(const Survey& survey, const DraftSettings& base) {
  std::vector<Alternatives> groups;
  const auto add_settings = [&]() -> DraftSettings& { return groups.back().settings.emplace_back(base); };
  const std::set<double>& trs = survey.images.trs;
  groups.push_back({{"ambiguous_file"}});
  for (const std::string& acquisition : survey.images.acquisitions) add_settings().acquisition = acquisition;
  groups.push_back({{"invalid_tr", "missing_tr"}});
  if (trs.size() == 1) add_settings().tr = *trs.begin() > 100 ? *trs.begin() / 1000 : *trs.begin();
  groups.push_back({{"missing_scan_count"}});
  add_settings().needs_scan_count = true;
  groups.push_back({{"invalid_onset"}});
  for (const Clock clock : {Clock{false, false}, Clock{true, false}, Clock{false, true}, Clock{true, true}})
    add_settings().clock = clock;
  groups.push_back({{"invalid_duration"}});
  for (const DurationKind kind : {DurationKind::end_time, DurationKind::milliseconds, DurationKind::ignored})
    add_settings().duration_kind = kind;
  groups.push_back({{"missing_confound", "implausible_motion"}});
  add_settings().uses_confounds = false;
  return groups;
}

/// Invalid slice times in a sidecar are no reason to exclude a run.
Alternatives list_start_times(const Survey& survey, const DraftSettings& base) {
  Alternatives group{{"invalid_acquisition_time"}};
  const std::set<double>& trs = survey.images.trs;
  if (trs.size() == 1) group.settings.emplace_back(base).start_time = base.tr.value_or(*trs.begin()) / 2;
  return group;
}

/// Drafts that guess less.
Alternatives list_simplifications(const DraftSettings& base) {
  Alternatives group{{}, std::vector(4, base)};
  group.settings[0].uses_modulators = false;
  group.settings[1].uses_trials = false;
  group.settings[2].uses_confounds = false;
  group.settings[3].uses_single_event = true;
  group.settings[3].omitted_events.clear();
  return group;
}

/// The entries of dataset.exclude for the runs or participants that `error` names.
std::vector<std::string> find_runs_with_errors(const Diagnostic& error) {
  static const std::regex stem("sub-[A-Za-z0-9+]+(_[a-z]+-[A-Za-z0-9+]+)*");
  std::vector<std::string> texts = error.scope, entries;
  const std::string file_name = fs::path(error.location.file).filename();
  if (texts.empty()) texts = {file_name.starts_with("sub-") ? file_name : error.message};
  for (const std::string& text : texts) {
    std::smatch match;
    if (!std::regex_search(text, match, stem)) continue;
    bids::Entities entities = bids::get_run_entities(bids::parse_name(match.str()).entities);
    entities.erase("task");
    entries.push_back(bids::format_stem(entities));
  }
  return entries;
}

/// Revises a draft until it passes the check or nothing more helps.
class DraftReviser {
 public:
  explicit DraftReviser(const Survey& survey)
      : survey_(survey), current_(check_draft(survey, guess_settings(survey))) {}

  /// An error in a few runs concerns those runs, and an error in many a guess. Returns whether the draft
  /// changed.
  bool revise_draft() {
    constexpr double small_run_fraction = 0.1;
    if (current_.errors.empty()) return false;
    if (apply_best_revision(list_start_times(survey_, current_.settings)) || exclude_runs(small_run_fraction))
      return true;
    for (const Alternatives& group : list_alternatives(survey_, current_.settings)) {
      if (apply_best_revision(group)) return true;
    }
    return exclude_runs(0.5) || omit_events() ||
           apply_best_revision(list_simplifications(current_.settings)) || exclude_runs(1);
  }

  const CheckedDraft& get_result() const { return current_; }

 private:
  bool apply_best_revision(const Alternatives& group) {
    std::optional<CheckedDraft> best;
    std::size_t min_count = current_.count_errors(group.kinds);
    for (auto settings = group.settings.begin(); min_count > 0 && settings != group.settings.end();
         ++settings) {
      CheckedDraft candidate = check_draft(survey_, *settings);
      const std::size_t count = candidate.count_errors(group.kinds);
      if (count >= min_count) continue;
      min_count = count;
      best = std::move(candidate);
    }
    if (best) current_ = std::move(*best);
    return best.has_value();
  }

  double compute_excluded_fraction(const std::map<std::string, std::string>& exclusions) const {
    std::map<std::string, std::size_t> counts;
    for (const auto& [entry, reason] : exclusions) {
      const bids::Entities entities = bids::parse_name(entry).entities;
      counts[entities.at("sub")] += entities.size() == 1 ? max_scan_count : 1;
    }
    double excluded_count = 0, total_count = 0;
    for (const auto& [label, run_count] : survey_.run_counts) {
      excluded_count += double(std::min(counts[label], run_count));
      total_count += double(run_count);
    }
    return excluded_count / total_count;
  }

  /// Takes each kind of error whose runs, with those already excluded, are under `max_fraction` of all.
  bool exclude_runs(double max_fraction) {
    const std::map<std::string, std::string>& previous = current_.settings.exclusions;
    std::map<std::string, std::map<std::string, std::string>> entries_by_kind;
    for (const Diagnostic& error : current_.errors) {
      const std::vector<std::string> entries = find_runs_with_errors(error);
      for (const std::string& entry : entries) {
        // The events of an excluded run are still read, so an error in them needs the participant excluded.
        const std::string name = previous.contains(entry) ? entry.substr(0, entry.find('_')) : entry;
        entries_by_kind[error.kind].emplace(
            name, entry == entries[0] ? error.message : "check reports " + error.kind);
      }
    }
    DraftSettings settings = current_.settings;
    for (auto& [kind, entries] : entries_by_kind) {
      entries.insert(settings.exclusions.begin(), settings.exclusions.end());
      if (compute_excluded_fraction(entries) < max_fraction) settings.exclusions = entries;
    }
    const std::map<std::string, std::string> all = settings.exclusions;
    std::erase_if(settings.exclusions, [&](const auto& entry) {
      const std::string participant = entry.first.substr(0, entry.first.find('_'));
      return entry.first != participant && all.contains(participant);
    });
    if (std::ranges::equal(settings.exclusions, previous,
                           [](const auto& a, const auto& b) { return a.first == b.first; }))
      return false;
    current_ = check_draft(survey_, settings);
    return true;
  }

  /// Omits the events that errors point at or name, unless that leaves none.
  bool omit_events() {
    DraftSettings settings = current_.settings;
    bool has_remaining_event = false;
    std::set<std::string> names;
    for (const auto& [line, name] : current_.draft.events_by_line) names.insert(name);
    for (const std::string& name : names) {
      const auto error = std::ranges::find_if(current_.errors, [&](const Diagnostic& candidate) {
        const auto event = current_.draft.events_by_line.find(candidate.location.line);
        if (candidate.location.file == draft_file && event != current_.draft.events_by_line.end())
          return event->second == name;
        return candidate.message.find('"' + name + '"') != std::string::npos;
      });
      if (error == current_.errors.end()) {
        has_remaining_event = true;
      } else {
        settings.omitted_events.emplace(name, error->message);
      }
    }
    if (!has_remaining_event || settings.omitted_events == current_.settings.omitted_events) return false;
    current_ = check_draft(survey_, settings);
    return true;
  }

  const Survey& survey_;
  CheckedDraft current_;
};

}  // namespace

std::string make_initial_config(const fs::path& bids, const std::string& task) {
  constexpr int max_revision_count = 20;
  constexpr std::size_t max_listed_error_count = 10;
  const Survey survey =
      survey_dataset(fs::absolute(bids).lexically_normal(), bids::remove_prefix(task, "task"));
  CheckedDraft result;
  run_without_log([&] {
    DraftReviser reviser(survey);
    int revision_count = 0;
    while (revision_count < max_revision_count && reviser.revise_draft()) ++revision_count;
    result = reviser.get_result();
  });
  Diagnostics diagnostics;
  for (const auto& [entry, reason] : result.settings.exclusions) {
    diagnostics.add_warning({"drafted_exclusion",
                             {},
                             "the draft excludes data that do not pass the check",
                             "read the reasons under dataset.exclude",
                             {entry}});
  }
  if (!result.errors.empty()) {
    diagnostics.add_warning(
        {"incomplete_draft", {}, "the draft does not pass the check yet", "see NEEDED at its end"});
    result.errors.resize(std::min(result.errors.size(), max_listed_error_count));
  }
  log_new_warnings(diagnostics);
  for (const Diagnostic& error : result.errors)
    result.draft.text += "\n" + format_comment("NEEDED: " + format_error(error));
  return result.draft.text;
}

}  // namespace deltabold::pipeline
