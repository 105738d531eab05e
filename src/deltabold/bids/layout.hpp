#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/error.hpp"

namespace deltabold::bids {

/// The files at the top of a BIDS folder and in its participants' functional folders.
std::vector<File> list_files(const std::filesystem::path& root);

/// The entities that identify an acquisition, without those of its echoes, parts, spaces and other versions.
Entities get_run_entities(Entities entities);

/// Whether an optional file belongs to the dataset, even as a git-annex link without content.
bool is_listed(const std::filesystem::path& path);
/// Whether `path` is a file with content, and no placeholder of git-annex or Git LFS.
bool is_downloaded(const std::filesystem::path& path);

/// The files that fit a path with {subject}, {session}, {run} and *, in natural order.
/// `origin` is where the pattern was written; no match at all is an error there.
std::vector<File> match_pattern(const std::filesystem::path& pattern, const SourceLocation& origin);

/// Files of one kind, looked up by entities.
class FileSet {
 public:
  FileSet() = default;
  explicit FileSet(std::vector<File> files);

  bool empty() const { return by_subject_.empty(); }
  /// In natural order.
  std::vector<std::string> list_subjects() const;
  const std::vector<File>& get_subject_files(const std::string& label) const;

  /// The files that differ from `entities` in none that both have.
  std::vector<const File*> find_compatible_files(const Entities& entities) const;
  /// The files that `entities` inherits, the most general first.
  std::vector<const File*> find_inherited_files(const Entities& entities) const;
  /// The most specific inherited files or, if there is none, the compatible ones.
  /// More than one means that the match is ambiguous.
  std::vector<const File*> find_best_matches(const Entities& entities) const;

 private:
  std::vector<const File*> filter_files(const Entities& entities,
                                        bool (*fits)(const Entities&, const Entities&)) const;

  /// Files for everyone stand under the empty label.
  std::map<std::string, std::vector<File>> by_subject_;
};

}  // namespace deltabold::bids
