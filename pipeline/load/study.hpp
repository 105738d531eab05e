#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/bids/entities.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/io/motion.hpp"
#include "deltabold/io/table.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/runtime/options.hpp"

namespace deltabold::pipeline {

struct Run {
  bids::Entities entities;
  io::Table events;
  /// Its trials count for learning, but it gets no design and its images are not read.
  bool is_excluded = false;

  // The rest is set only where designs are needed.
  /// One 4D file or a series of 3D files; none in a study without images.
  std::vector<std::filesystem::path> bold;
  /// The space of `bold`, with its cohort; empty if unknown.
  std::string space;
  /// One for each pattern of `dataset.confounds`, or fMRIPrep's table; none if the run has no table.
  std::vector<std::filesystem::path> confound_files;
  /// As `dataset.motion_format` states it.
  std::optional<io::MotionFormat> motion_format;
  std::filesystem::path mask;
  /// The tables of continuous regressors, by their pattern.
  std::map<std::filesystem::path, std::filesystem::path> series;
  double tr = 0;
  std::size_t scan_count = 0;
  /// Scan n was taken at start_time + n * tr.
  double start_time = 0;

  /// "sub-01_task-bandit_run-1".
  std::string get_stem() const { return bids::format_stem(entities); }
};

/// How a subject's rows, counted through all runs in order, make trials.
struct Trials {
  /// Each run's first row, and then the number of rows.
  std::vector<std::size_t> run_starts{0};
  /// For each row, its trial or expr::no_row.
  std::vector<std::size_t> row_trials;
  /// For each trial, the row that opens it, its run and whether it was missed.
  std::vector<std::size_t> first_row;
  std::vector<std::size_t> run;
  std::vector<bool> missed;
  /// The columns of `trials.tables` as "name.column", a value per trial.
  std::map<std::string, expr::Column> joined;

  std::size_t size() const { return first_row.size(); }
};

/// What is fitted as one: a participant or, with `sessions: separate`, one of their sessions.
struct Subject {
  /// Without "sub-" and "ses-". The session is empty unless sessions are separate.
  std::string label;
  std::string session;
  /// False for those whom --participant-label leaves out. Models are still fitted to everyone.
  bool is_selected = true;
  /// In time order.
  std::vector<Run> runs;
  Trials trials;
  /// Contrast images made elsewhere, by "design.name".
  std::map<std::string, std::filesystem::path> maps;
  std::optional<std::size_t> participants_row;
  std::optional<io::Table> sessions_table;

  /// "sub-01", for the participant_id column.
  std::string get_id() const { return "sub-" + label; }
  /// "sub-01", safe in a path.
  std::string get_directory_name() const { return "sub-" + bids::make_file_label(label); }
  /// "sub-01" or "sub-01_ses-a": unique in the study.
  std::string get_name() const {
    return get_directory_name() + (session.empty() ? "" : "_ses-" + bids::make_file_label(session));
  }
};

struct Study {
  Config config;
  Options options;
  /// Empty where neither the config nor the file names give one.
  std::string task;
  /// The space of the images, as the config or their names give it; may be empty.
  std::string space;
  /// In natural order, without those that the config excludes.
  std::vector<Subject> subjects;
  std::optional<io::Table> participants;

  void add_warning(const Diagnostic& warning) const { options.diagnostics->add_warning(warning); }
  bool has_separate_sessions() const;
  /// Indices into `subjects`.
  std::vector<std::size_t> list_selected_subjects() const;
  /// "sub-01_task-bandit": how the names of a subject's files begin.
  std::string get_stem(const Subject& subject) const {
    return subject.get_name() + (task.empty() ? "" : "_task-" + bids::make_file_label(task));
  }
};

/// How much of a study a command needs.
enum class LoadLevel { behaviour, designs, images };

/// Finds and reads the tables and headers. Throws one InputError that lists all their problems.
Study load_study(Config config, Options options, LoadLevel load_level);

}  // namespace deltabold::pipeline
