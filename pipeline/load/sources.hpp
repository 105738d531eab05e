#pragma once

#include "deltabold/bids/layout.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// The task's files of each kind, whether they come from a BIDS folder or from a pattern.
struct Sources {
  std::string task;
  bids::FileSet events;
  /// The events under beh/, which apply to no image.
  bids::FileSet behavioural_events;
  bids::FileSet bold;
  /// One set for each pattern of `dataset.confounds`, or fMRIPrep's tables.
  std::vector<bids::FileSet> confounds;
  bids::FileSet masks;
  bids::FileSet raw_bold;
  bids::FileSet raw_sidecars;
  bids::FileSet sidecars;
  /// The BOLD files that the space, the entities or their format rule out, to name in messages.
  bids::FileSet other_bold;
  /// dataset_description.json names fMRIPrep as the origin of `dataset.preprocessed`.
  bool is_fmriprep = false;
};

/// The value that stands for an absent entity in `dataset.entities`.
inline constexpr std::string_view absent_entity = "n/a";
/// fMRIPrep's name for the native space of a run, whose files have no `space` entity.
inline constexpr std::string_view native_space = "func";

struct SpaceOfFile {
  /// Empty if unknown.
  std::string space;
  std::filesystem::path file;
};

/// `dataset.entities`.
bids::Entities get_requested_entities(const DatasetConfig& dataset);

/// A folder or pattern that is not there is an error only if it is needed.
Sources find_sources(const DatasetConfig& dataset, LoadLevel load_level);

/// The files of a pattern, with participants' labels spelled as in `labels`.
std::vector<bids::File> match_files(const std::filesystem::path& pattern, const SourceLocation& origin,
                                    const std::vector<std::string>& labels);

/// The one file that belongs to `entities`, or an empty path. Several are an error that lists them.
std::filesystem::path find_single_file(const bids::FileSet& files, const bids::Entities& entities);

/// Throws if two files are in different spaces or cohorts, which may still have the same grid.
void require_common_space(const std::vector<SpaceOfFile>& files, const std::string& remedy);

/// The error for several files where one was expected.
InputError make_ambiguous_files_error(const std::vector<const bids::File*>& files,
                                      const bids::Entities& entities);

/// Throws if the file's name gives another participant or session than its directory.
void require_matching_directory(const bids::File& file);

}  // namespace deltabold::pipeline
