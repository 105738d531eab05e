#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"

namespace deltabold::pipeline {

enum class Verbosity { quiet, normal, verbose };

/// All logs go to stderr. `quiet` keeps warnings and errors.
void start_log(Verbosity verbosity);
/// Runs `action` with logging turned off.
void run_without_log(const std::function<void()>& action);
void log_detail(const std::string& message);
void log_info(const std::string& message);
/// Logs the warnings that were added since the last call, one message for each kind.
void log_new_warnings(Diagnostics& diagnostics);
void log_error(const std::string& message);

/// A bar with the time remaining on a terminal; elsewhere, a line now and then. Safe on threads.
class Progress {
 public:
  Progress(std::string label, double total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void add_progress(double amount = 1);
  /// For work that was up to date, which says nothing of the pace.
  void skip_work(double amount = 1);

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::string label_;
  double total_;
  double done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace deltabold::pipeline
