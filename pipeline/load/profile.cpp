#include "pipeline/load/profile.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/study/profile.hpp"
#include "pipeline/fingerprint/fingerprint.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
namespace profiles = deltabold::study;
using profiles::InputDigest;

/// In lower case, as letter case may differ between files.
std::set<std::string> list_used_columns(const Study& study) {
  std::set<std::string> names;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      for (std::size_t i = 0; i < run.events.get_names().size(); ++i) {
        if (run.events.is_column_decoded(i)) names.insert(to_lower(run.events.get_names()[i]));
      }
    }
  }
  return names;
}

/// For each run, the onsets of the designs' events. Those that need a model's signals are left out.
std::vector<std::vector<double>> collect_onsets(const Study& study, const Subject& subject) {
  std::vector<std::vector<double>> onsets(subject.runs.size());
  const std::vector<std::size_t>& starts = subject.trials.run_starts;
  const expr::Scope scope = make_event_scope(study, subject);
  std::set<std::pair<std::string, std::string>> visited;
  const auto add_onsets = [&](const EventConfig& event) {
    if (!visited.emplace(event.onset.get_source(), event.where.get_source()).second) return;
    const std::vector<std::size_t> rows = expr::select_rows(event.where, scope, scope.list_all_rows());
    const std::vector<double> times = expr::evaluate_numbers(
        event.onset.empty() ? expr::Expression::make_column_reference("onset") : event.onset, scope, rows);
    for (std::size_t i = 0; i < rows.size(); ++i)
      onsets[std::ranges::upper_bound(starts, rows[i]) - starts.begin() - 1].push_back(times[i]);
  };
  for (const auto& design : study.config.designs) {
    for (const auto& event : design.value.events) {
      for (const EventConfig& part : event.value) ErrorCollector().try_action([&] { add_onsets(part); });
    }
  }
  return onsets;
}

profiles::RunProfile profile_run(const Subject& subject, std::size_t index,
                                 const std::set<std::string>& used_columns) {
  const Run& run = subject.runs[index];
  const Trials& trials = subject.trials;
  profiles::RunProfile profile{run.get_stem(), subject.get_name(), subject.is_selected && !run.is_excluded,
                               static_cast<std::size_t>(std::ranges::count(trials.run, index))};
  // Missed trials often hold placeholders.
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < run.events.get_row_count(); ++row) {
    const std::size_t trial = trials.row_trials[trials.run_starts[index] + row];
    if (trial != expr::no_row && !trials.missed[trial]) rows.push_back(row);
  }
  const io::Table answered = run.events.select_rows(rows);
  for (std::size_t i = 0; i < answered.get_names().size(); ++i) {
    const std::string name = to_lower(answered.get_names()[i]);
    if (used_columns.contains(name))
      ErrorCollector().try_action(
          [&] { profile.columns[name] = profiles::profile_column(answered.get_column(i)); });
  }
  const auto onset = profile.columns.find("onset");
  const bool has_times = onset != profile.columns.end() && onset->second.label_counts.size() != 1;
  std::vector<std::size_t> row_hashes;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!has_times || !answered.find_column("onset") || answered.get_cells("onset")[row] != "n/a")
      row_hashes.push_back(answered.hash_row(row));
  }
  profile.repeated_row_count = profiles::count_repeated_rows(std::move(row_hashes), has_times);
  return profile;
}

std::vector<profiles::RunProfile> profile_runs(const Study& study,
                                               const std::set<std::string>& used_columns) {
  std::vector<std::vector<profiles::RunProfile>> by_subject(study.subjects.size());
  run_parallel_loop(study.subjects.size(), [&](std::size_t i) {
    const Subject& subject = study.subjects[i];
    const bool has_scans =
        std::ranges::any_of(subject.runs, [](const Run& run) { return run.scan_count > 0; });
    const auto onsets = has_scans ? collect_onsets(study, subject) : std::vector<std::vector<double>>();
    for (std::size_t index = 0; index < subject.runs.size(); ++index) {
      profiles::RunProfile& profile = by_subject[i].emplace_back(profile_run(subject, index, used_columns));
      const Run& run = subject.runs[index];
      if (run.scan_count == 0) continue;
      profile.scan_seconds = static_cast<double>(run.scan_count) * run.tr;
      profile.covered_seconds = profiles::measure_covered_time(onsets[index]);
    }
  });
  std::vector<profiles::RunProfile> runs;
  for (auto& subject_runs : by_subject) std::ranges::move(subject_runs, std::back_inserter(runs));
  return runs;
}

/// Runs `refine` on the inputs whose digests are not yet unique, and adds its result to theirs.
void refine_digests(std::vector<InputDigest>& inputs, const std::function<std::string(std::size_t)>& refine) {
  std::map<std::string, std::size_t> counts;
  for (const InputDigest& input : inputs) ++counts[input.digest];
  run_parallel_loop(inputs.size(), [&](std::size_t i) {
    if (counts.at(inputs[i].digest) < 2) return;
    // An unreadable input is reported by the stage that reads it.
    std::string detail = inputs[i].owner;
    ErrorCollector().try_action([&] { detail = refine(i); });
    inputs[i].digest = Fingerprint().add_text(inputs[i].digest).add_text(detail).get_digest();
  });
}

/// Hashes the columns that `is_hashed` selects and that vary: constant ones may just name the run.
std::string hash_varying_columns(const io::Table& events,
                                 const std::function<bool(const std::string&)>& is_hashed) {
  std::vector<std::size_t> rows(events.get_row_count());
  std::iota(rows.begin(), rows.end(), 0);
  // A selection has its own cache, so unused columns do not stay in memory.
  const io::Table table = events.select_rows(rows);
  std::map<std::string, std::string> hashes;
  for (std::size_t i = 0; i < table.get_names().size(); ++i) {
    if (!is_hashed(to_lower(table.get_names()[i]))) continue;
    const std::vector<std::string>& cells = table.get_column(i);
    if (std::ranges::adjacent_find(cells, std::not_equal_to()) != cells.end())
      hashes[to_lower(table.get_names()[i])] = Fingerprint().add_text(join_strings(cells, "\t")).get_digest();
  }
  Fingerprint hash;
  for (const auto& [name, column_hash] : hashes) hash.add_text(name).add_text(column_hash);
  return hash.get_digest();
}

std::vector<InputDigest> compute_event_digests(const Study& study,
                                               const std::set<std::string>& used_columns) {
  // Shorter runs can be equal by chance.
  constexpr std::size_t min_row_count = 10;
  std::vector<InputDigest> inputs;
  std::vector<const io::Table*> tables;
  std::set<std::pair<std::string, int>> origins;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      if (run.is_excluded || run.events.get_row_count() < min_row_count) continue;
      // Runs that inherit one file share it by design.
      if (!origins.emplace(run.events.get_file(), run.events.get_location(0).line).second) continue;
      inputs.push_back({run.get_stem(), std::to_string(run.events.get_row_count())});
      tables.push_back(&run.events);
    }
  }
  for (const bool is_used : {true, false}) {
    refine_digests(inputs, [&](std::size_t i) {
      return hash_varying_columns(
          *tables[i], [&](const std::string& name) { return used_columns.contains(name) == is_used; });
    });
  }
  return inputs;
}

/// Files of one kind, each with the run or participant that it belongs to.
struct FileList {
  std::vector<InputDigest> inputs;
  std::vector<fs::path> files;

  void add_file(const std::string& owner, const fs::path& file) {
    if (!fs::is_regular_file(file)) return;
    inputs.push_back({owner});
    files.push_back(file);
  }
  std::vector<InputDigest> compute_digests() {
    refine_digests(
        inputs, [&](std::size_t i) { return Fingerprint().add_image_content(files[i], false).get_digest(); });
    refine_digests(
        inputs, [&](std::size_t i) { return Fingerprint().add_image_content(files[i], true).get_digest(); });
    return inputs;
  }
};

void check_duplicates(const Study& study, const std::set<std::string>& used_columns) {
  FileList images, confounds, maps;
  std::set<fs::path> confounds_files;
  for (const std::size_t index : study.list_selected_subjects()) {
    const Subject& subject = study.subjects[index];
    for (const Run& run : subject.runs) {
      if (run.is_excluded) continue;
      if (!run.bold.empty()) images.add_file(run.get_stem(), run.bold[run.bold.size() / 2]);
      // A further table, such as one of drift terms, may well be the same for all.
      if (!run.confound_files.empty() && confounds_files.insert(run.confound_files[0]).second)
        confounds.add_file(run.get_stem(), run.confound_files[0]);
    }
    // One file may serve as several of a participant's maps.
    std::set<fs::path> map_files;
    for (const auto& [name, file] : subject.maps) {
      if (map_files.insert(file).second) maps.add_file(subject.get_name() + " " + name, file);
    }
  }
  const auto report_duplicates = [&](const std::vector<InputDigest>& inputs, const char* noun,
                                     bool may_be_shared) {
    if (const auto warning = profiles::find_duplicates(inputs, noun, may_be_shared))
      study.add_warning(*warning);
  };
  // Without a model, the events may hold no behaviour, and so be the same for everyone.
  report_duplicates(compute_event_digests(study, used_columns), "events", study.config.models.empty());
  report_duplicates(images.compute_digests(), "BOLD images", false);
  report_duplicates(confounds.compute_digests(), "confounds tables", true);
  report_duplicates(maps.compute_digests(), "maps", false);
}

}  // namespace

void check_study_profile(const Study& study) {
  const std::set<std::string> used_columns = list_used_columns(study);
  if (study.config.dataset.has_events()) {
    for (const Diagnostic& warning : profiles::compare_runs(profile_runs(study, used_columns)))
      study.add_warning(warning);
  }
  check_duplicates(study, used_columns);
}

}  // namespace deltabold::pipeline
