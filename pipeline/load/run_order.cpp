#include "pipeline/load/run_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "deltabold/bids/layout.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/load/sources.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using bids::get_entity;

bool has_state_across_runs(const Config& config) {
  return std::ranges::any_of(config.models, [](const auto& model) { return model.value.reset != "run"; });
}

bool has_state_across_sessions(const Config& config) {
  return config.dataset.sessions == DatasetConfig::Sessions::pooled &&
         std::ranges::any_of(config.models, [](const auto& model) {
           return model.value.reset != "run" && model.value.reset != "session";
         });
}

/// Nothing if the file or its column acq_time is absent.
std::optional<io::Table> read_time_table(const fs::path& file) {
  if (!bids::is_listed(file)) return std::nullopt;
  io::Table table = io::read_table(file);
  return table.find_column("acq_time") ? std::optional(std::move(table)) : std::nullopt;
}

/// The earliest acq_time among the rows whose `key_column`, or else first column, satisfies `matches`.
bids::AcquisitionTime find_time(const std::optional<io::Table>& table, const char* key_column,
                                const std::function<bool(const std::string&)>& matches) {
  bids::AcquisitionTime earliest;
  if (!table) return earliest;
  const std::vector<std::string>& keys = table->get_column(table->find_column(key_column).value_or(0));
  const std::vector<std::string>& cells = table->get_cells("acq_time");
  for (std::size_t row = 0; row < table->get_row_count(); ++row) {
    if (cells[row] == "n/a" || !matches(keys[row])) continue;
    std::optional<bids::AcquisitionTime> time = bids::parse_acquisition_time(cells[row]);
    if (!time) {
      throw InputError("invalid_value", table->get_location(row),
                       fmt::format("column \"acq_time\": expected a date and time, got \"{}\"", cells[row]),
                       "write it as in 2020-01-31T14:05:00, or as n/a; or set dataset.acq_time: ignore");
    }
    time->location = table->get_location(row);
    if (earliest.location.file.empty() ||
        std::tie(time->day, time->second) < std::tie(earliest.day, earliest.second))
      earliest = *time;
  }
  return earliest;
}

void read_acquisition_times(const DatasetConfig& dataset, std::vector<bids::RunRecord>& runs,
                            bool reads_sessions) {
  const std::string id = "sub-" + get_entity(runs[0].entities, "sub");
  const fs::path directory = dataset.bids / id;
  const std::optional<io::Table> sessions =
      reads_sessions ? read_time_table(directory / (id + "_sessions.tsv")) : std::nullopt;
  const bids::Entities requested = get_requested_entities(dataset);
  std::map<std::string, std::optional<io::Table>> scans_by_session;
  for (bids::RunRecord& run : runs) {
    const std::string session = get_entity(run.entities, "ses");
    const auto [scans, is_new] = scans_by_session.try_emplace(session);
    if (is_new && !session.empty())
      scans->second = read_time_table(directory / fmt::format("ses-{1}/{0}_ses-{1}_scans.tsv", id, session));
    if (is_new && !scans->second) scans->second = read_time_table(directory / (id + "_scans.tsv"));
    run.scan_time = find_time(scans->second, "filename", [&](const std::string& name) {
      const bids::File file = bids::parse_name(name);
      return (file.suffix == "bold" || file.suffix == "events" || file.suffix == "beh") &&
             bids::has_all_entities(file.entities, run.entities) &&
             bids::are_compatible(file.entities, requested);
    });
    const bids::LabelIndex index({session}, "ses");
    run.session_time = find_time(sessions, "session_id", [&](const std::string& label) {
      return index.find_label(label).has_value();
    });
  }
}

/// In a single table the rows decide, but a sort by another column would have changed them.
void warn_of_descending_runs(const Study& study, const std::vector<bids::RunRecord>& runs) {
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const bool is_same_session =
        get_entity(runs[i - 1].entities, "ses") == get_entity(runs[i].entities, "ses");
    if (!is_same_session && !has_state_across_sessions(study.config)) continue;
    const char* key = is_same_session ? "run" : "ses";
    const std::optional<double> previous = parse_number(get_entity(runs[i - 1].entities, key));
    const std::optional<double> current = parse_number(get_entity(runs[i].entities, key));
    if (!previous || !current || *previous < *current) continue;
    study.add_warning(
        {"descending_runs",
         {runs[i].events_file},
         "a run or session follows one with a higher number, and models learn in the order of the rows",
         "if the numbers give the order, list them under dataset.order, as in [run-1, run-2]",
         {bids::format_stem(runs[i].entities)}});
  }
}

}  // namespace

std::vector<std::size_t> order_runs(const Study& study, std::vector<bids::RunRecord> runs,
                                    bool is_single_table) {
  const DatasetConfig& dataset = study.config.dataset;
  std::set<std::string> sessions;
  for (const bids::RunRecord& run : runs) sessions.insert(get_entity(run.entities, "ses"));
  bids::OrderSpec spec{
      .location = dataset.get_location("order"),
      .is_single_table = is_single_table,
      .requires_run_order = runs.size() > sessions.size() && has_state_across_runs(study.config),
      .requires_session_order = sessions.size() > 1 && has_state_across_sessions(study.config)};
  spec.entries.reserve(dataset.order.size());
  for (const std::string& entry : dataset.order) spec.entries.push_back(bids::parse_name(entry).entities);
  if (!spec.requires_run_order && !spec.requires_session_order) return bids::sort_runs(runs, spec);

  if (dataset.uses_acq_time && !dataset.bids.empty())
    read_acquisition_times(dataset, runs, spec.requires_session_order);
  if (is_single_table && dataset.order.empty()) warn_of_descending_runs(study, runs);
  std::vector<std::size_t> indices = bids::sort_runs(runs, spec);
  std::vector<std::string> stems;
  stems.reserve(indices.size());
  for (const std::size_t index : indices) stems.push_back(bids::format_stem(runs[index].entities));
  log_detail("learning order: " + join_strings(stems));
  return indices;
}

void check_order_entries(const DatasetConfig& dataset, const std::vector<bids::Entities>& runs) {
  for (const std::string& entry : dataset.order) {
    const bids::Entities entities = bids::parse_name(entry).entities;
    const auto is_match = [&](const bids::Entities& run) { return bids::has_all_entities(run, entities); };
    if (!entities.empty() && std::ranges::any_of(runs, is_match)) continue;
    throw InputError("unknown_name", dataset.get_location("order"),
                     fmt::format("\"{}\" is no session or run of this study", entry),
                     "write it as in file names, such as ses-pre or dir-AP_run-2, or remove it");
  }
}

void warn_of_missing_runs(const Study& study, const std::vector<Subject>& subjects) {
  if (!has_state_across_runs(study.config)) return;
  const auto get_number = [](const Run& run) {
    return parse_number(get_entity(run.entities, "run")).value_or(0);
  };
  // By participant and session.
  std::map<std::string, std::map<std::string, std::set<double>>> numbers;
  for (const Subject& subject : subjects) {
    for (const Run& run : subject.runs)
      numbers[subject.label][get_entity(run.entities, "ses")].insert(get_number(run));
  }
  for (const Subject& subject : subjects) {
    for (const Run& run : subject.runs) {
      const double previous = get_number(run) - 1;
      // Numbers may continue from the end of another session.
      const auto has_previous = [&](const auto& session) {
        const std::set<double>& used = numbers[subject.label][get_entity(run.entities, "ses")];
        return used.contains(previous) || (*used.begin() > previous && *session.second.rbegin() == previous);
      };
      if (previous >= 1 && std::ranges::none_of(numbers[subject.label], has_previous)) {
        study.add_warning(
            {"missing_run",
             {},
             "learning goes on without the trials of a run, as there are no events for the run before",
             "to leave out only a run's images, keep its events and list it under dataset.exclude",
             {run.get_stem()}});
      }
      if (run.events.get_row_count() > 0) continue;
      study.add_warning({"empty_run",
                         {},
                         "learning goes on without these runs, whose events have no rows",
                         "restore the events",
                         {run.get_stem()}});
    }
  }
}

}  // namespace deltabold::pipeline
