#include "pipeline/init/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>
#include <utility>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/config/column_name.hpp"
#include "pipeline/config/config.hpp"

namespace deltabold::pipeline {
namespace {

std::string format_yaml_text(const std::string& text) {
  return std::string(trim_whitespace(to_yaml(Node::make_scalar(text), {})));
}

std::string format_column_reference(const ColumnSurvey& column) { return quote_column_name(column.name); }

/// A line break in a column's name or value would end the comment that quotes it.
std::string remove_line_breaks(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

/// Lines of YAML. A key with no remark of its own gets its help from the declaration.
class DraftWriter {
 public:
  DraftWriter() {
    Config config;
    keys_ = make_schema(config);
  }

  void add_line(std::size_t depth, const std::string& text, const std::string& remark = "") {
    const std::string code = std::string(2 * depth, ' ') + text;
    append_text(remark.empty() ? code + "\n"
                               : fmt::format("{:<38} # {}\n", code, remove_line_breaks(remark)));
  }
  void add_comment(std::size_t depth, const std::string& text) {
    add_line(depth, "# " + remove_line_breaks(text));
  }
  void add_section(const std::string& name) {
    section_ = &*std::ranges::find(keys_.children, name, &Schema::name);
    append_text(fmt::format("\n# {}\n{}:\n", section_->help, name));
  }
  void add_key(const std::string& name, const std::string& value, const std::string& remark = "") {
    add_line(1, name + ": " + value,
             remark.empty() ? std::ranges::find(section_->children, name, &Schema::name)->help : remark);
  }
  void add_guess(std::size_t depth, const std::string& name, const std::string& value,
                 const std::string& reason) {
    add_line(depth, name + ": " + format_yaml_text(value), "GUESS: " + reason);
  }
  /// The lines that follow belong to this event; an empty name ends it.
  void set_event(const std::string& name) { event_ = name; }
  Draft take_draft() { return std::move(draft_); }

 private:
  void append_text(const std::string& text) {
    if (!event_.empty()) draft_.events_by_line[line_count_ + 1] = event_;
    line_count_ += int(std::ranges::count(text, '\n'));
    draft_.text += text;
  }

  Schema keys_;
  const Schema* section_ = nullptr;
  Draft draft_;
  std::string event_;
  int line_count_ = 0;
};

std::string format_seconds(const std::string& column, const Clock& clock) {
  if (!clock.absolute) return clock.milliseconds ? column + " / 1000" : column;
  return fmt::format(fmt::runtime(clock.milliseconds ? "({} - first(onset)) / 1000" : "{} - first(onset)"),
                     column);
}

std::string format_levels(const ColumnSurvey& column) {
  return column.levels.size() > max_level_count
             ? "many values"
             : "values " + join_strings({column.levels.begin(), column.levels.end()});
}

void write_images(DraftWriter& draft, const ImageSurvey& images, const DraftSettings& settings) {
  if (images.preprocessed.empty()) {
    draft.add_line(1, "# preprocessed: PATH", "None was found, so only regressors are made.");
  } else if (images.has_images) {
    draft.add_guess(1, "preprocessed", images.preprocessed, "the first derivative with images of this task");
  } else {
    draft.add_line(1, "# preprocessed: " + remove_line_breaks(format_yaml_text(images.preprocessed)),
                   "Its images are absent or not downloaded, so only regressors are made.");
    if (!images.confounds_pattern.empty() && settings.uses_confounds)
      draft.add_guess(1, "confounds", images.confounds_pattern, "not needed with preprocessed");
  }
  if (!images.space.empty()) {
    draft.add_key("space", format_yaml_text(images.space),
                  images.spaces.size() > 1
                      ? "GUESS: one of " + join_strings({images.spaces.begin(), images.spaces.end()})
                      : "The only space.");
  }
  bids::Entities entities = images.entities;
  if (!settings.acquisition.empty()) entities["acq"] = settings.acquisition;
  std::vector<std::string> items;
  items.reserve(entities.size());
  for (const auto& [key, value] : entities)
    items.push_back(fmt::format("{}: {}", format_yaml_text(key), format_yaml_text(value)));
  if (!items.empty())
    draft.add_key("entities", "{" + join_strings(items) + "}", "GUESS: selects one image for each run");
}

void write_dataset(DraftWriter& draft, const Survey& survey, const DraftSettings& settings) {
  draft.add_section("dataset");
  draft.add_key("bids", format_yaml_text(survey.root));
  if (!survey.task.empty()) {
    draft.add_key("task", format_yaml_text(survey.task),
                  survey.tasks.size() > 1 ? "GUESS: one of " + join_strings(survey.tasks) : "The only task.");
  }
  if (survey.has_multiple_sessions)
    draft.add_guess(1, "sessions", "separate", "or pooled, to treat a participant's sessions as one");
  write_images(draft, survey.images, settings);
  if (settings.tr)
    draft.add_guess(1, "tr", format_number(*settings.tr), "from the sidecars; not all files agree with it");
  if (settings.start_time)
    draft.add_guess(1, "start_time", format_number(*settings.start_time),
                    "mid-TR, as some sidecars have invalid slice times");
  if (!settings.start_time && !survey.images.has_images && survey.images.start_times.size() == 1)
    draft.add_key("start_time", format_number(*survey.images.start_times.begin()), "From the sidecars.");
  if (settings.scan_count) {
    draft.add_guess(1, "scans", std::to_string(*settings.scan_count),
                    "covers the last event. Only SPM's export can do without the true number");
  }
  if (settings.exclusions.empty()) return;
  draft.add_key("exclude", "", "GUESS: these do not pass the check. Correct them, or confirm the reason");
  for (const auto& [entry, reason] : settings.exclusions)
    draft.add_line(
        2, fmt::format("{}: {}", format_yaml_text(entry), format_yaml_text(remove_line_breaks(reason))));
}

void write_columns(DraftWriter& draft, const Survey& survey) {
  std::string line = "The events' columns:";
  for (const ColumnSurvey& column : survey.columns) {
    if (line.size() + column.name.size() > 100) draft.add_comment(1, std::exchange(line, " "));
    line += " " + format_column_reference(column);
  }
  draft.add_comment(1, line);
}

bool has_no_go_labels(const Survey& survey) {
  static const std::regex no_go("no[-_ ]?go|^gng$", std::regex::icase);
  const auto is_no_go_label = [](const std::string& text) { return std::regex_search(text, no_go); };
  return is_no_go_label(survey.task) || std::ranges::any_of(survey.columns, [&](const ColumnSurvey& column) {
           return is_no_go_label(column.name) || std::ranges::any_of(column.levels, is_no_go_label);
         });
}

struct Roles {
  const ColumnSurvey* choice;
  const ColumnSurvey* reward;
  const ColumnSurvey* foregone;
  const ColumnSurvey* time;
  /// In place of `reward`, if that column holds text.
  const ColumnSurvey* text_reward = nullptr;
  /// Set in a go/no-go task only, whose `choice` is whether the key was pressed.
  const ColumnSurvey* cue = nullptr;

  explicit Roles(const Survey& survey)
      : choice(survey.find_column({"choice", "chosen", "action", "key_pressed", "response",
                                   "participant_response", "respcat", "resp", "button"})),
        reward(survey.find_column(
            {"reward", "reward_chosen", "rwdval", "outcome", "payoff", "points", "balance", "feedback"})),
        foregone(survey.find_column({"reward_unchosen", "foregone", "forgone", "counterfactual"})),
        time(survey.find_column({"response_time", "rt", "reaction_time"})) {
    if (reward != nullptr && !reward->numeric) std::swap(reward, text_reward);
    const ColumnSurvey* go = survey.find_column({"go", "pressed"});
    if (go == nullptr) go = choice;
    if (go == nullptr || go->levels != std::set<std::string>{"0", "1"} || !has_no_go_labels(survey)) return;
    cue = survey.find_column({"cue", "stimulus", "stim", "trial_type"});
    if (cue == nullptr) return;
    choice = go;
    foregone = nullptr;
  }

  const char* get_model_type() const {
    return cue != nullptr ? "gonogo_m4" : foregone != nullptr ? "counterfactual_q" : "q_learning";
  }
  const char* get_prediction_error() const { return foregone != nullptr ? "q.pe_chosen" : "q.pe_q"; }
};

/// Returns whether it proposed a model.
bool write_trials(DraftWriter& draft, const Survey& survey, const Roles& roles) {
  if (roles.choice == nullptr) return false;
  if (4 * roles.choice->missing_count > survey.row_count) {
    draft.add_line(0, fmt::format("\n# GUESS: {} is the choice, but it is n/a on {} of {} rows. A model "
                                  "needs trials.where or trials.missed.",
                                  format_column_reference(*roles.choice), roles.choice->missing_count,
                                  survey.row_count));
    return false;
  }
  draft.add_section("trials");
  const auto add_input = [&](const char* name, const ColumnSurvey* column) {
    if (column != nullptr) draft.add_guess(1, name, format_column_reference(*column), format_levels(*column));
  };
  add_input(roles.cue != nullptr ? "go" : "choice", roles.choice);
  add_input("cue", roles.cue);
  add_input(roles.foregone != nullptr ? "reward_chosen" : "reward", roles.reward);
  if (roles.reward != nullptr) add_input("reward_unchosen", roles.foregone);
  if (roles.text_reward != nullptr) {
    draft.add_comment(
        1, fmt::format("GUESS: {0} is the reward, but it holds text ({1}). A model needs a number, "
                       "as in reward: {0} == \"win\"",
                       format_column_reference(*roles.text_reward), format_levels(*roles.text_reward)));
  }
  std::vector<std::string> conditions, reasons;
  if (roles.choice->missing_count > 0) {
    conditions.push_back(fmt::format("missing({})", format_column_reference(*roles.choice)));
    reasons.push_back(
        fmt::format("{} of {} rows have no choice", roles.choice->missing_count, survey.row_count));
  }
  for (const ColumnSurvey* column : {roles.time, roles.choice}) {
    // In go/no-go, a 0 is a response that was withheld.
    if (roles.cue != nullptr || column == nullptr || column->zero_count == 0 ||
        10 * column->zero_count >= survey.row_count)
      continue;
    if (column != roles.choice || conditions.empty())
      conditions.push_back(fmt::format("missing({})", format_column_reference(*column)));
    conditions.push_back(format_column_reference(*column) + " == 0");
    reasons.push_back(fmt::format("{} of {} rows have 0 in {}", column->zero_count, survey.row_count,
                                  format_column_reference(*column)));
    break;
  }
  if (!conditions.empty())
    draft.add_guess(1, "missed", join_strings(conditions, " or "), join_strings(reasons));
  if (roles.reward == nullptr) return false;
  draft.add_line(
      0,
      "\n# Check the guesses above, then take the # off these lines. `deltabold models` lists the models.");
  draft.add_line(0, fmt::format("# models:\n#   q: {{type: {}}}", roles.get_model_type()));
  return true;
}

/// Columns that look like times within the run, other than `onset` and rounded copies of it.
std::vector<const ColumnSurvey*> find_other_onsets(const Survey& survey, const ColumnSurvey& onset) {
  constexpr double max_copy_difference = 0.05;
  std::vector<const ColumnSurvey*> onset_columns;
  for (const ColumnSurvey& column : survey.columns) {
    const bool same_clock = std::abs(column.typical_start - onset.typical_start) < onset.typical_span / 2 &&
                            column.typical_span > onset.typical_span / 2;
    const bool is_copy = std::abs(column.typical_start - onset.typical_start) < max_copy_difference &&
                         std::abs(column.typical_span - onset.typical_span) < max_copy_difference;
    if (!is_copy && column.numeric && same_clock && to_lower(column.name).find("onset") != std::string::npos)
      onset_columns.push_back(&column);
  }
  return onset_columns;
}

/// "feedback" from "Feedback_Onset".
std::string make_event_name(const ColumnSurvey& column) {
  static const std::regex filler("_?onset_?|[^a-z0-9_]");
  const std::string name = std::regex_replace(to_lower(column.name), filler, "");
  return name.empty() ? "event" : name;
}

/// Rest between events. With a regressor of its own, there would be no baseline to estimate the others
/// against.
bool is_rest(const std::string& name) {
  static const std::regex rest("fix(_|cross|\\d|$)|fixation|(^|_)(wait|rest|blank|jitter|iti|isi)(_|\\d|$)");
  return std::regex_search(to_lower(name), rest);
}

struct DraftEvent {
  std::string name;
  const ColumnSurvey* onset = nullptr;
  /// Empty unless the event is one value of trial_type.
  std::string trial_type;
  bool has_modulators = false;
};

/// One event for each onset column or, if there is only `onset`, for each trial type.
std::vector<DraftEvent> list_events(const Survey& survey, const ColumnSurvey& onset,
                                    std::vector<std::string>& rest_types) {
  std::vector<DraftEvent> events{{"trial", &onset}};
  for (const ColumnSurvey* column : find_other_onsets(survey, onset)) {
    if (is_rest(make_event_name(*column))) {
      rest_types.push_back(column->name);
    } else {
      events.push_back({make_event_name(*column), column});
    }
  }
  const ColumnSurvey* type = survey.find_column({"trial_type"});
  if (events.size() == 1 && type != nullptr && type->levels.size() > 1 &&
      type->levels.size() <= max_level_count && !std::ranges::all_of(type->levels, is_rest)) {
    events.clear();
    for (const std::string& level : type->levels) {
      if (is_rest(level)) {
        rest_types.push_back(level);
      } else {
        events.push_back({level, &onset, level});
      }
    }
  } else {
    const auto outcome = std::ranges::find_if(events, [](const DraftEvent& event) {
      return std::regex_search(event.name, std::regex("^(outcome|feedback|fb|reward)"));
    });
    (outcome == events.end() ? events[0] : *outcome).has_modulators = true;
  }
  // The names become parts of file names, in which only letters and digits count.
  std::set<std::string> labels{"", "constant"};
  for (DraftEvent& event : events) {
    const std::string name = event.name;
    for (int number = 2; !labels.insert(bids::make_file_label(event.name)).second; ++number)
      event.name = fmt::format("{}_{}", name, number);
  }
  return events;
}

std::string format_where(const DraftEvent& event, const Survey& survey) {
  std::vector<std::string> conditions;
  const auto require_value = [&](const ColumnSurvey& column) {
    if (column.missing_count > 0)
      conditions.push_back(fmt::format("not missing({})", format_column_reference(column)));
  };
  if (!event.trial_type.empty()) {
    const ColumnSurvey& type = *survey.find_column({"trial_type"});
    require_value(type);
    const char quote = event.trial_type.find('"') == std::string::npos ? '"' : '\'';
    conditions.push_back(fmt::format("{0} == {1}{2}{1}", type.name, quote, event.trial_type));
  }
  require_value(*event.onset);
  if (event.onset != survey.find_column({"onset"}) &&
      event.onset->zero_count + event.onset->negative_count > 0)
    conditions.push_back(format_column_reference(*event.onset) + " > 0");
  return join_strings(conditions, " and ");
}

void write_duration(DraftWriter& draft, const DraftEvent& event, const Survey& survey,
                    const DraftSettings& settings) {
  const ColumnSurvey* column = survey.find_column({"duration"});
  const bool is_complete =
      column != nullptr &&
      (event.trial_type.empty() ? column->numeric && column->missing_count + column->negative_count == 0
                                : !survey.types_without_duration.contains(event.trial_type));
  const bool milliseconds = settings.clock.milliseconds;
  if (!is_complete || settings.duration_kind == DurationKind::ignored) {
    draft.add_guess(4, "duration", "0", "some rows have no valid duration");
  } else if (settings.duration_kind == DurationKind::end_time) {
    draft.add_guess(4, "duration", milliseconds ? "(duration - onset) / 1000" : "duration - onset",
                    "end times");
  } else if (milliseconds || settings.duration_kind == DurationKind::milliseconds) {
    draft.add_guess(4, "duration", "duration / 1000", "milliseconds");
  } else {
    draft.add_line(4, "duration: duration", "0 makes it an impulse.");
  }
}

void write_event(DraftWriter& draft, const DraftEvent& event, const Survey& survey,
                 const DraftSettings& settings) {
  const Clock& clock = settings.clock;
  const bool opens_trial = event.onset == survey.find_column({"onset"});
  draft.add_line(3, format_yaml_text(event.name) + ":",
                 !opens_trial               ? "GUESS: from the name of its column"
                 : event.trial_type.empty() ? "GUESS: every row is one event"
                                            : "GUESS: from trial_type");
  draft.add_line(4,
                 "onset: " + format_yaml_text(format_seconds(format_column_reference(*event.onset), clock)),
                 clock.absolute       ? "GUESS: clock times; add the first event's time in the scan"
                 : clock.milliseconds ? "GUESS: milliseconds"
                                      : "");
  if (const std::string where = format_where(event, survey); !where.empty())
    draft.add_line(4, "where: " + format_yaml_text(where),
                   event.trial_type.empty() ? "GUESS: the other rows lack this event" : "");
  if (opens_trial) write_duration(draft, event, survey, settings);
}

void write_modulators(DraftWriter& draft, const Roles& roles, bool has_model) {
  if (roles.reward == nullptr) return;
  draft.add_line(4, "modulators:");
  draft.add_guess(5, "reward", format_column_reference(*roles.reward), "the outcome");
  if (has_model) {
    draft.add_line(5, fmt::format("# pe: {}", roles.get_prediction_error()),
                   "The model's prediction error, in place of reward.");
    draft.add_line(4, "# standardise: true", "Puts everyone's prediction errors on one scale.");
  }
  if (roles.reward->missing_count > 0)
    draft.add_line(4, "if_missing: separate", "GUESS: rows without it get an event of their own");
}

void write_design(DraftWriter& draft, const Survey& survey, const Roles& roles, const DraftSettings& settings,
                  bool has_model) {
  const ColumnSurvey* onset = survey.find_column({"onset"});
  if (onset == nullptr) return;
  draft.add_section("designs");
  draft.add_line(1, "main:");
  draft.add_line(2, "events:");
  std::vector<std::string> rest_types;
  const std::vector<DraftEvent> events = settings.uses_single_event
                                             ? std::vector<DraftEvent>{{"trial", onset}}
                                             : list_events(survey, *onset, rest_types);
  if (!rest_types.empty())
    draft.add_comment(3, "GUESS: these are rest, and stay in the baseline: " + join_strings(rest_types));
  for (const DraftEvent& event : events) {
    if (const auto reason = settings.omitted_events.find(event.name);
        reason != settings.omitted_events.end()) {
      draft.add_comment(
          3, fmt::format("GUESS: {} is left out, as the check says: {}", event.name, reason->second));
      continue;
    }
    draft.set_event(event.name);
    write_event(draft, event, survey, settings);
    if (event.has_modulators && settings.uses_modulators) write_modulators(draft, roles, has_model);
    draft.set_event("");
  }
}

}  // namespace

DraftSettings guess_settings(const Survey& survey) {
  // No run lasts 20,000 s, and no first event is 1,000 s into a run.
  constexpr double max_run_seconds = 20'000, max_start_seconds = 1000;
  DraftSettings settings;
  const ColumnSurvey* onset = survey.find_column({"onset"});
  if (onset == nullptr) return settings;
  settings.clock.milliseconds = onset->typical_span > max_run_seconds;
  settings.clock.absolute =
      onset->typical_start > max_start_seconds * (settings.clock.milliseconds ? 1000 : 1);
  return settings;
}

Draft write_draft(const Survey& survey, const DraftSettings& settings) {
  const Roles roles(survey);
  DraftWriter draft;
  draft.add_line(0,
                 "# Written by `deltabold init`. Check each GUESS, then run `deltabold check` on this file.");
  draft.add_line(0, "output: results", "Paths are relative to this file.");
  write_dataset(draft, survey, settings);
  write_columns(draft, survey);
  const bool has_model = settings.uses_trials && write_trials(draft, survey, roles);
  write_design(draft, survey, roles, settings, has_model);
  draft.add_section("first_level");
  draft.add_guess(
      1, "smoothing", survey.images.is_smoothed ? "0" : "6",
      survey.images.is_smoothed ? "the images are already smoothed" : "full width at half maximum, in mm");
  if (!settings.uses_confounds)
    draft.add_key("confounds", "[]", "GUESS: the motion parameters are missing or invalid");
  if (survey.find_column({"onset"}) == nullptr) return draft.take_draft();
  draft.add_line(0, "\n# Take the # off, and `deltabold regressors` writes the designs for these packages.");
  draft.add_line(0, "# export: [spm, fsl, afni, nilearn]");
  return draft.take_draft();
}

std::string format_comment(const std::string& text) {
  return "# " + std::regex_replace(text, std::regex("\r\n?|\n"), "\n# ") + "\n";
}

}  // namespace deltabold::pipeline
