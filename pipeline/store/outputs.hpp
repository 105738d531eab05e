#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/io/table.hpp"
#include "pipeline/fingerprint/fingerprint.hpp"

namespace deltabold::pipeline {

/// `provenance` comes last so that nothing counts as depending on it.
enum class Stage { fit, regressors, first_level, group, rois, report, provenance };
inline constexpr std::size_t stage_count = std::size_t(Stage::provenance) + 1;

/// Collects one step's files. They appear in the output folder only when the step ends well.
/// Paths are relative to the output folder. Safe on threads.
class StepWriter {
 public:
  /// Where to write the file that will become `relative`. It keeps the extension.
  std::filesystem::path stage_file(const std::filesystem::path& relative);
  /// Returns where it stands until then.
  std::filesystem::path write_text(const std::filesystem::path& relative, std::string_view text);
  void write_table(const std::filesystem::path& relative, const io::Table& table);
  /// Reports a warning when the step ends, and whenever it is found up to date.
  void add_warning(const Diagnostic& warning) { diagnostics_.add_warning(warning); }

 private:
  friend class Outputs;
  explicit StepWriter(std::filesystem::path directory) : directory_(std::move(directory)) {}

  std::mutex mutex_;
  std::filesystem::path directory_;
  /// For each folder that gets files, the one that holds them meanwhile.
  std::map<std::filesystem::path, std::filesystem::path> staged_;
  /// Each file's hash; empty unless write() computed it.
  std::map<std::string, std::string> hashes_;
  Diagnostics diagnostics_;
};

struct StepId {
  Stage stage = Stage::fit;
  /// Unique within the stage and subject, such as a model's or design's name.
  std::string name;
  /// Subject::get_name(), or empty for a step of the whole study.
  std::string subject;
};

class DirectoryLease;
struct StepRecord;

/// The output folder, as steps that are each redone only when their inputs change. It replaces
/// and removes only files that it wrote. Threads may share it, and so may processes with the same config.
class Outputs {
 public:
  struct Options {
    bool force = false;
    /// For each stage, a fingerprint of the settings that bear on it.
    std::array<std::string, stage_count> settings;
    /// Nothing is written: `step` throws Stale in place of doing any work.
    bool is_dry_run = false;
    /// Receives the warnings of each step.
    std::shared_ptr<Diagnostics> diagnostics = std::make_shared<Diagnostics>();
    /// Equal for processes that may use the directory at once. If empty, none may share it with this one.
    std::string config_hash;
    /// Input files inside the directory, relative to it, which no result may replace.
    std::set<std::string> input_files;
  };
  struct StaleStepError : std::exception {};

  /// Throws an InputError if a process with another config is using the directory. Otherwise archives the
  /// results of other settings, so that an interruption leaves none of them beside new results.
  Outputs(std::filesystem::path root, Options options);
  ~Outputs();

  const std::filesystem::path& get_root() const { return root_; }
  std::filesystem::path operator/(const std::filesystem::path& relative) const { return root_ / relative; }

  /// Calls `work` unless the step's files are in place and were made from these inputs. True if it did.
  bool run_step(const StepId& id, const Fingerprint& inputs, const std::function<void(StepWriter&)>& work);

  /// Whether a step of this command wrote the file, or found it up to date.
  bool has_current_file(const std::filesystem::path& relative) const;

  /// Moves out of sight what this command left stale: steps whose settings or inputs changed, and
  /// those for which `was_scheduled` holds but which the command no longer has. They come back if a
  /// later command finds them current. Returns how many there were.
  std::size_t archive_stale_steps(const std::function<bool(const StepId&)>& was_scheduled);

 private:
  std::filesystem::path get_step_directory(const StepId& id) const;
  std::string compute_full_fingerprint(const Fingerprint& inputs) const;
  /// Reuses the step's results if they are current. Without `is_locked`, only if that changes no record.
  bool resume_step(const StepId& id, const std::string& fingerprint, bool is_locked);
  void mark_step_current(const StepRecord& record);
  void commit_step(const StepRecord& record, const StepWriter& writer);
  void restore_step(StepRecord& record);
  void archive_step(StepRecord& record) const;
  /// Archives the steps that this command has not visited, and that `is_stale` selects by their record and
  /// the time of its last verification.
  void archive_steps(const std::function<bool(const StepRecord&, std::int64_t)>& is_stale);
  /// Archives the whole study's results that summarise those of `id`, which are about to change.
  void archive_summaries(const StepId& id, bool is_new_step);
  /// Frees the paths of `record` that other steps hold. Throws if a file there is not ours, unless it has
  /// this very content.
  void release_paths(const StepRecord& record);
  /// Archives the step that holds `file`, as far as `owners_` knows. False if there is none.
  bool archive_owner(const std::string& file);

  std::filesystem::path root_;
  Options options_;
  std::unique_ptr<DirectoryLease> lease_;

  /// Guards the members down to `changed_`.
  mutable std::mutex mutex_;
  std::set<std::filesystem::path> visited_;
  std::set<std::string> current_files_;
  /// The directories of the steps that this command has archived and not replaced or restored.
  std::set<std::filesystem::path> archived_;
  /// Each result's step directory; filled when a path is first found occupied.
  std::map<std::string, std::filesystem::path> owners_;
  std::atomic<bool> has_owners_ = false;
  /// The steps whose files changed in this command, and when.
  std::vector<std::pair<StepId, std::int64_t>> changed_;

  /// Held while summaries are archived.
  std::mutex summaries_mutex_;
  /// The summaries of this stage and of later ones have been archived.
  Stage first_archived_stage_ = Stage::provenance;
};

}  // namespace deltabold::pipeline
