#include "deltabold/core/error.hpp"

#include <algorithm>

#include "deltabold/core/text.hpp"

namespace deltabold {
namespace {

std::string format_errors(const std::vector<Diagnostic>& errors) {
  std::vector<std::string> texts;
  std::ranges::transform(errors, std::back_inserter(texts), format_error);
  return join_strings(texts, "\n");
}

}  // namespace

InputError::InputError(const std::string& kind, const SourceLocation& location, const std::string& message,
                       const std::string& remedy, const std::vector<std::string>& scope)
    : InputError(std::vector{Diagnostic{kind, location, message, remedy, scope}}) {}

InputError::InputError(const std::vector<Diagnostic>& errors)
    : std::runtime_error(format_errors(errors)), errors_(errors) {}

void ErrorCollector::add_error(const InputError& error) {
  const std::scoped_lock lock(mutex_);
  errors_.insert(errors_.end(), error.get_errors().begin(), error.get_errors().end());
}

bool ErrorCollector::try_action(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const InputError& error) {
    add_error(error);
    return false;
  }
}

void ErrorCollector::throw_errors() const {
  const std::scoped_lock lock(mutex_);
  if (errors_.empty()) return;
  std::vector<std::pair<std::string, const Diagnostic*>> texts;
  texts.reserve(errors_.size());
  for (const Diagnostic& error : errors_) texts.emplace_back(format_error(error), &error);
  std::ranges::sort(texts, [](const auto& a, const auto& b) { return is_natural_less(a.first, b.first); });
  std::vector<Diagnostic> errors;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (i == 0 || texts[i].first != texts[i - 1].first) errors.push_back(*texts[i].second);
  }
  throw InputError(errors);
}

}  // namespace deltabold
