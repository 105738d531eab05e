#pragma once

#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"

namespace deltabold {

/// One or more errors in the user's input: the program exits with status 2.
class InputError : public std::runtime_error {
 public:
  /// `kind` and `scope` are those of Diagnostic.
  InputError(const std::string& kind, const SourceLocation& location, const std::string& message,
             const std::string& remedy, const std::vector<std::string>& scope = {});
  explicit InputError(const std::vector<Diagnostic>& errors);

  const std::vector<Diagnostic>& get_errors() const { return errors_; }

 private:
  std::vector<Diagnostic> errors_;
};

/// Collects input errors, so that the user sees them all at once. Safe to share between threads.
class ErrorCollector {
 public:
  void add_error(const InputError& error);
  /// Runs `action` and keeps its InputError, if any. True if there was none.
  bool try_action(const std::function<void()>& action);
  /// Throws what was collected, in natural order and without repeats.
  void throw_errors() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Diagnostic> errors_;
};

}  // namespace deltabold
