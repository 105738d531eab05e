#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace deltabold::bids {

/// The key-value pairs of a file name, such as {"sub": "01", "run": "1"}.
using Entities = std::map<std::string, std::string>;

struct File {
  std::filesystem::path path;
  Entities entities;
  std::string suffix;
  /// With the dot: ".nii.gz".
  std::string extension;
  /// The directory below a participant or session, such as "func"; empty for a file above that level.
  std::string datatype;
  /// The name gives another participant or session than the directory does.
  bool is_misplaced = false;
};

/// The names that older versions of fMRIPrep used are read as today's.
File parse_name(const std::filesystem::path& path);

/// Empty if there is no such entity.
std::string get_entity(const Entities& entities, const std::string& key);

/// The space with its cohort, as in "MNIPediatricAsym+2"; empty if there is no `space` entity.
std::string get_space(const Entities& entities);
/// The inverse of get_space().
Entities parse_space(const std::string& space);

/// Whether no entity that both have differs. Runs and other indices compare as integers.
bool are_compatible(const Entities& a, const Entities& b);
/// Whether `specific` has every entity of `general`: the rule by which BIDS files are inherited.
bool has_all_entities(const Entities& specific, const Entities& general);

/// "sub-01_ses-a_task-bandit_run-1", in the order that BIDS prescribes.
std::string format_stem(const Entities& entities);

/// A name as it may stand in a file name: without its non-alphanumeric characters.
std::string make_file_label(std::string_view name);

/// "01" from "sub-01" or "01", for `prefix` "sub".
std::string remove_prefix(std::string_view id, std::string_view prefix);

/// Finds participants or sessions by ID, however the ID is spelled: "sub-01", "01" or "1".
class LabelIndex {
 public:
  LabelIndex(std::vector<std::string> labels, std::string prefix);

  /// The label spelled the same, or else the only one that differs just in zeros or letter case.
  std::optional<std::string> find_label(std::string_view id) const;

 private:
  std::string prefix_;
  std::multimap<std::string, std::string> labels_;
};

}  // namespace deltabold::bids
