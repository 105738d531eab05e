#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace deltabold {

/// A location in the user's input. Lines and columns count from 1; 0 is unknown.
struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;

  /// "study.yaml:12:8", as editors read it.
  std::string to_string() const;
  bool operator==(const SourceLocation&) const = default;
};

/// An error or a warning as a value. The log and the report each format it.
struct Diagnostic {
  /// A stable snake_case identifier, such as "events_outside_scan".
  std::string kind;
  SourceLocation location;
  /// Does not name the members of `scope`, so that equal diagnostics of several runs merge.
  std::string message;
  /// May be empty in a warning.
  std::string remedy;
  /// The participants or runs concerned, each with an optional detail: "sub-01_run-2 (3 events)".
  std::vector<std::string> scope;

  bool operator==(const Diagnostic&) const = default;
};

/// "file:line: message: scope", then the remedy on a line of its own.
std::string format_error(const Diagnostic& error);

/// One text for each kind, in natural order.
std::vector<std::string> format_warnings(const std::vector<Diagnostic>& warnings);

/// Collects warnings, and merges those that differ only in `scope`. Thread-safe.
class Diagnostics {
 public:
  void add_warning(const Diagnostic& warning);
  /// In an order that does not depend on the order of insertion.
  std::vector<Diagnostic> get_warnings() const;
  /// The warnings, and the members of their scopes, that no earlier call returned.
  std::vector<Diagnostic> take_new_warnings();

 private:
  struct Entry {
    /// Without its scope.
    Diagnostic warning;
    std::set<std::string> scope;
    std::set<std::string> new_scope;
    bool is_new = true;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace deltabold
