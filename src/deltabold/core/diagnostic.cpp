#include "deltabold/core/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "deltabold/core/text.hpp"

namespace deltabold {
namespace {

constexpr std::size_t max_listed_count = 4;

std::string format_statement(const Diagnostic& diagnostic) {
  std::string text = diagnostic.location.file.empty() ? "" : diagnostic.location.to_string() + ": ";
  text += diagnostic.message;
  return diagnostic.scope.empty() ? text
                                  : text + ": " + format_truncated_list(diagnostic.scope, max_listed_count);
}

Diagnostic replace_scope(Diagnostic diagnostic, const std::set<std::string>& scope) {
  diagnostic.scope.assign(scope.begin(), scope.end());
  std::ranges::sort(diagnostic.scope, is_natural_less);
  return diagnostic;
}

}  // namespace

std::string SourceLocation::to_string() const {
  if (line == 0) return file;
  return column == 0 ? fmt::format("{}:{}", file, line) : fmt::format("{}:{}:{}", file, line, column);
}

std::string format_error(const Diagnostic& error) {
  return format_statement(error) + "\n  fix: " + error.remedy;
}

std::vector<std::string> format_warnings(const std::vector<Diagnostic>& warnings) {
  struct Parts {
    std::vector<std::string> statements, remedies;
  };
  std::map<std::string, Parts> parts_by_kind;
  for (const Diagnostic& warning : warnings) {
    Parts& parts = parts_by_kind[warning.kind];
    parts.statements.push_back(format_statement(warning));
    if (!warning.remedy.empty() && std::ranges::count(parts.remedies, warning.remedy) == 0)
      parts.remedies.push_back(warning.remedy);
  }
  std::vector<std::string> texts;
  for (auto& [kind, parts] : parts_by_kind) {
    std::ranges::sort(parts.statements, is_natural_less);
    const std::size_t count = parts.statements.size();
    parts.statements.resize(std::min(count, max_listed_count));
    parts.remedies.resize(std::min(parts.remedies.size(), max_listed_count));
    std::string& text = texts.emplace_back(join_strings(parts.statements, "; "));
    if (count > max_listed_count) text += fmt::format("; and {} more of this kind", count - max_listed_count);
    if (!parts.remedies.empty()) text += "\n  fix: " + join_strings(parts.remedies, "; ");
  }
  std::ranges::sort(texts, is_natural_less);
  return texts;
}

void Diagnostics::add_warning(const Diagnostic& warning) {
  const Diagnostic unscoped = replace_scope(warning, {});
  const std::scoped_lock lock(mutex_);
  Entry& entry =
      entries_.try_emplace(warning.kind + '\n' + format_error(unscoped), Entry{unscoped}).first->second;
  for (const std::string& member : warning.scope) {
    if (entry.scope.insert(member).second) entry.new_scope.insert(member);
  }
}

std::vector<Diagnostic> Diagnostics::get_warnings() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Diagnostic> warnings;
  warnings.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) warnings.push_back(replace_scope(entry.warning, entry.scope));
  return warnings;
}

std::vector<Diagnostic> Diagnostics::take_new_warnings() {
  const std::scoped_lock lock(mutex_);
  std::vector<Diagnostic> warnings;
  for (auto& [key, entry] : entries_) {
    if (entry.is_new || !entry.new_scope.empty())
      warnings.push_back(replace_scope(entry.warning, entry.new_scope));
    entry.is_new = false;
    entry.new_scope.clear();
  }
  return warnings;
}

}  // namespace deltabold
