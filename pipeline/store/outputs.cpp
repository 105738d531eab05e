#include "pipeline/store/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/bids/entities.hpp"
#include "deltabold/io/file.hpp"
#include "pipeline/fingerprint/version.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/store/lease.hpp"
#include "pipeline/store/record.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view edited_directory = ".deltabold/edited";

bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

std::vector<fs::path> list_entries(const fs::path& directory) {
  std::error_code absent;
  return {fs::directory_iterator(directory, absent), {}};
}

void move_file(const fs::path& from, const fs::path& to) {
  // Another process may remove an empty directory between its creation and the rename.
  constexpr int max_attempt_count = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      io::make_directory(to.parent_path());
      return fs::rename(from, to);
    } catch (const fs::filesystem_error& error) {
      if (attempt == max_attempt_count || error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

/// Empties and removes the folder `from`. If `to` is new, one rename does that.
void move_contents(const fs::path& from, const fs::path& to) {
  if (!is_present(to)) {
    std::error_code error;
    fs::create_directories(to.parent_path(), error);
    fs::rename(from, to, error);
    if (!error) return;
  }
  for (const fs::path& file : list_entries(from)) move_file(file, to / file.filename());
  fs::remove(from);
}

void remove_empty_parents(const fs::path& root, const fs::path& file) {
  std::error_code not_empty;
  for (fs::path parent = file.parent_path(); !parent.empty() &&
                                             fs::is_directory(fs::symlink_status(root / parent)) &&
                                             fs::remove(root / parent, not_empty);) {
    parent = parent.parent_path();
  }
}

/// Whether the files under `base` have the recorded content. Only those that may have changed since the
/// record in `directory` was verified are read.
bool are_intact(const StepRecord& record, const fs::path& base, const fs::path& directory) {
  const std::int64_t verification_time = get_record_time(directory);
  return std::ranges::all_of(record.files, [&](const StepRecord::File& file) {
    const std::optional<io::FileStatus> status = io::get_file_status(base / file.path);
    if (!status || status->size != file.size) return false;
    if (status->modification_time == file.modification_time && status->change_time < verification_time)
      return true;
    // Another process may move the file meanwhile.
    std::string hash;
    ErrorCollector().try_action([&] { hash = Fingerprint().add_file(base / file.path).get_digest(); });
    return hash == file.hash;
  });
}

}  // namespace

fs::path StepWriter::stage_file(const fs::path& relative) {
  const std::scoped_lock lock(mutex_);
  if (!hashes_.try_emplace(relative).second)
    throw std::logic_error("two results are named " + relative.string());
  const auto [directory, is_new] = staged_.try_emplace(relative.parent_path());
  if (is_new) fs::create_directories(directory->second = directory_ / std::to_string(staged_.size()));
  return directory->second / relative.filename();
}

fs::path StepWriter::write_text(const fs::path& relative, std::string_view text) {
  fs::path staged = stage_file(relative);
  io::write_file(staged, text);
  const std::string hash = Fingerprint().add_content(text).get_digest();
  const std::scoped_lock lock(mutex_);
  hashes_[relative] = hash;
  return staged;
}

void StepWriter::write_table(const fs::path& relative, const io::Table& table) {
  write_text(relative, io::to_tsv(table));
}

Outputs::Outputs(fs::path root, Options options) : root_(std::move(root)), options_(std::move(options)) {
  if (options_.is_dry_run) return;
  lease_ = std::make_unique<DirectoryLease>(root_, options_.config_hash);
  archive_steps([&](const StepRecord& record, std::int64_t) {
    return record.settings != options_.settings.at(std::size_t(record.id.stage));
  });
}

Outputs::~Outputs() = default;

fs::path Outputs::get_step_directory(const StepId& id) const {
  const std::string unique = Fingerprint().add_text(id.name).add_text(id.subject).get_digest().substr(0, 12);
  return root_ / steps_directory /
         fmt::format("{}_{}_{}", int(id.stage), bids::make_file_label(id.subject + id.name).substr(0, 60),
                     unique);
}

std::string Outputs::compute_full_fingerprint(const Fingerprint& inputs) const {
  return Fingerprint(inputs).add_text(get_build_fingerprint()).get_digest();
}

bool Outputs::resume_step(const StepId& id, const std::string& fingerprint, bool is_locked) {
  const fs::path directory = get_step_directory(id);
  std::optional<StepRecord> record = read_record(directory);
  if (options_.force || !record || record->inputs != fingerprint) return false;
  const std::string& settings = options_.settings.at(std::size_t(id.stage));
  const bool is_published = !record->set_aside && record->settings == settings;
  if (!is_published && !is_locked) return false;
  if (!are_intact(*record, record->set_aside ? directory / "files" : root_, directory)) return false;

  record->settings = settings;
  if (record->set_aside) {
    restore_step(*record);
  } else if (!is_published) {
    write_record(directory, *record);
  }
  mark_step_current(*record);
  return true;
}

void Outputs::mark_step_current(const StepRecord& record) {
  const fs::path directory = get_step_directory(record.id);
  touch_record(directory);
  for (const Diagnostic& warning : record.diagnostics) options_.diagnostics->add_warning(warning);
  const std::scoped_lock lock(mutex_);
  visited_.insert(directory);
  archived_.erase(directory);
  for (const StepRecord::File& file : record.files) current_files_.insert(file.path);
}

bool Outputs::has_current_file(const fs::path& relative) const {
  const std::scoped_lock lock(mutex_);
  return current_files_.contains(relative);
}

bool Outputs::run_step(const StepId& id, const Fingerprint& inputs,
                       const std::function<void(StepWriter&)>& work) {
  const fs::path directory = get_step_directory(id);
  if (options_.is_dry_run) {
    const std::optional<StepRecord> record = read_record(directory);
    if (!record || record->set_aside || record->inputs != compute_full_fingerprint(inputs) ||
        !are_intact(*record, root_, directory))
      throw StaleStepError();
    return false;
  }
  StepRecord record{id, compute_full_fingerprint(inputs), options_.settings.at(std::size_t(id.stage))};
  if (resume_step(id, record.inputs, false)) return false;
  const StepLock lock(directory, *lease_);
  if (resume_step(id, record.inputs, true)) return false;

  // If the work fails, the old files must not pass for its result, but neither should they be lost.
  // Those that only --force redoes stay in place, as another task may be reading them.
  std::optional<StepRecord> old = read_record(directory);
  if (old && !(options_.force && old->inputs == record.inputs)) archive_step(*old);
  // Named for the lease, so that a process whose lock was revoked cannot write into it.
  StepWriter writer(directory / "new" / lease_->get_name());
  std::error_code ignored;
  fs::remove_all(directory / "new", ignored);
  try {
    work(writer);
  } catch (...) {
    fs::remove_all(writer.directory_, ignored);
    throw;
  }
  for (const auto& [path, hash] : writer.hashes_) {
    const fs::path staged = writer.staged_.at(fs::path(path).parent_path()) / fs::path(path).filename();
    const std::string content_hash = hash.empty() ? Fingerprint().add_file(staged).get_digest() : hash;
    const io::FileStatus status = io::get_file_status(staged).value_or(io::FileStatus());
    record.files.push_back({path, status.size, content_hash, status.modification_time});
  }
  record.diagnostics = writer.diagnostics_.get_warnings();

  lease_->require_held();
  const bool has_changed = old && old->files != record.files;
  if (has_changed || !old) archive_summaries(id, !old);
  if (old && (has_changed || !are_intact(*old, root_, directory))) archive_step(*old);
  commit_step(record, writer);
  if (has_changed) {
    const std::scoped_lock changes_lock(mutex_);
    changed_.emplace_back(id, get_record_time(directory));
  }
  mark_step_current(record);
  return true;
}

// The record is written before the files move, so that an interruption leaves none that nobody owns.
// It does not count as current until all of them are in place.
void Outputs::commit_step(const StepRecord& record, const StepWriter& writer) {
  release_paths(record);
  const fs::path directory = get_step_directory(record.id);
  fs::remove_all(directory / "files");
  write_record(directory, record);
  for (const auto& [parent, staged] : writer.staged_) move_contents(staged, root_ / parent);
  std::error_code ignored;
  fs::remove_all(directory / "new", ignored);
}

void Outputs::restore_step(StepRecord& record) {
  lease_->require_held();
  release_paths(record);
  const fs::path directory = get_step_directory(record.id);
  record.set_aside = false;
  write_record(directory, record);
  for (const StepRecord::File& file : record.files)
    move_file(directory / "files" / file.path, root_ / file.path);
  fs::remove_all(directory / "files");
}

bool Outputs::archive_owner(const std::string& file) {
  fs::path directory;
  {
    const std::scoped_lock lock(mutex_);
    const auto owner = owners_.find(file);
    if (owner == owners_.end()) return false;
    directory = owner->second;
  }
  const StepLock lock(directory, *lease_, StepLock::Mode::non_blocking);
  std::optional<StepRecord> record = read_record(directory);
  if (!lock.is_acquired() || !record || record->set_aside ||
      std::ranges::count(record->files, file, &StepRecord::File::path) == 0)
    return false;
  archive_step(*record);
  return true;
}

void Outputs::release_paths(const StepRecord& record) {
  const auto index_owners = [&] {
    const std::scoped_lock lock(mutex_);
    for (const StepRecord& owner : read_records(root_)) {
      if (owner.set_aside) continue;
      for (const StepRecord::File& file : owner.files) owners_[file.path] = get_step_directory(owner.id);
    }
  };
  for (const StepRecord::File& file : record.files) {
    const fs::path path = root_ / file.path;
    if (options_.input_files.contains(file.path)) {
      throw InputError("output_conflict", {path}, "this file is an input, and a result would replace it",
                       "move it out of the output directory, or choose another --output");
    }
    if (!is_present(path)) continue;
    if (!has_owners_.exchange(true)) index_owners();
    if (archive_owner(file.path)) continue;
    if (fs::is_regular_file(path) && Fingerprint().add_file(path).get_digest() == file.hash) continue;
    // Another task may have changed the owners since they were indexed.
    index_owners();
    if (archive_owner(file.path) || !is_present(path)) continue;
    throw InputError("output_conflict", {path},
                     "this file was not written by deltabold, and a result would replace it",
                     "move it away, or choose another output directory");
  }
}

// An archived file may later be deleted, so each is compared by its content, whatever its times say.
void Outputs::archive_step(StepRecord& record) const {
  if (record.set_aside) return;
  const fs::path directory = get_step_directory(record.id);
  for (const StepRecord::File& file : record.files) {
    const fs::path path = root_ / file.path;
    if (!fs::is_regular_file(path)) continue;
    const std::string hash = Fingerprint().add_file(path).get_digest();
    if (hash == file.hash) {
      move_file(path, directory / "files" / file.path);
    } else {
      const fs::path kept = root_ / edited_directory / hash.substr(0, 8) / file.path;
      move_file(path, kept);
      log_info(fmt::format("{} was changed after it was written; that version is now {}", path.string(),
                           kept.string()));
    }
  }
  record.set_aside = true;
  write_record(directory, record);
}

void Outputs::archive_steps(const std::function<bool(const StepRecord&, std::int64_t)>& is_stale) {
  const auto read_if_stale = [&](const fs::path& directory) -> std::optional<StepRecord> {
    if (const std::scoped_lock lock(mutex_); visited_.contains(directory)) return std::nullopt;
    std::optional<StepRecord> record = read_record(directory);
    if (!record || record->set_aside || record->id.stage == Stage::provenance) return std::nullopt;
    return is_stale(*record, get_record_time(directory)) ? record : std::nullopt;
  };
  // A step's directory is named for its stage, so in this order the report goes first.
  std::vector<fs::path> directories = list_entries(root_ / steps_directory);
  std::ranges::sort(directories, std::greater());
  for (const fs::path& directory : directories) {
    if (!read_if_stale(directory)) continue;
    const StepLock lock(directory, *lease_, StepLock::Mode::non_blocking);
    std::optional<StepRecord> record = lock.is_acquired() ? read_if_stale(directory) : std::nullopt;
    if (!record) continue;
    lease_->require_held();
    archive_step(*record);
    const std::scoped_lock archived_lock(mutex_);
    archived_.insert(directory);
  }
}

void Outputs::archive_summaries(const StepId& id, bool is_new_step) {
  if (id.stage == Stage::report) return;
  // The report shows every step, whereas the other stages depend only on what they already had.
  const Stage first_stage =
      is_new_step || id.stage == Stage::provenance ? Stage::report : Stage(std::size_t(id.stage) + 1);
  const std::scoped_lock lock(summaries_mutex_);
  if (first_stage >= first_archived_stage_) return;
  archive_steps([&](const StepRecord& record, std::int64_t) {
    return record.id.subject.empty() && record.id.stage >= first_stage;
  });
  first_archived_stage_ = first_stage;
}

std::size_t Outputs::archive_stale_steps(const std::function<bool(const StepId&)>& was_scheduled) {
  // By subject, so that the sweep is linear in their number.
  std::map<std::string, std::array<std::int64_t, stage_count>> change_times;
  std::array<std::int64_t, stage_count> any_change_times{};
  for (const auto& [id, time] : changed_) {
    for (std::size_t stage = std::size_t(id.stage) + 1; stage < stage_count; ++stage) {
      for (std::int64_t* latest : {&change_times[id.subject].at(stage), &any_change_times.at(stage)})
        *latest = std::max(*latest, time);
    }
  }
  archive_steps([&](const StepRecord& record, std::int64_t verification_time) {
    const auto stage = std::size_t(record.id.stage);
    const std::int64_t change_time =
        record.id.subject.empty()
            ? any_change_times.at(stage)
            : std::max(change_times[""].at(stage), change_times[record.id.subject].at(stage));
    return verification_time <= change_time || record.settings != options_.settings.at(stage) ||
           was_scheduled(record.id);
  });
  for (const fs::path& directory : archived_) {
    const StepRecord record = read_record(directory).value_or(StepRecord());
    for (const StepRecord::File& file : record.files) remove_empty_parents(root_, file.path);
  }
  return archived_.size();
}

}  // namespace deltabold::pipeline
