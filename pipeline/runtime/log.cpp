#include "pipeline/runtime/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>

#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {
namespace {

std::mutex screen;
bool bar_is_shown = false;

void erase_bar() {
  if (bar_is_shown) std::fputs("\r\x1B[K", stderr);
  bar_is_shown = false;
}

void log(spdlog::level::level_enum level, const std::string& message) {
  if (!spdlog::should_log(level)) return;
  const std::scoped_lock lock(screen);
  erase_bar();
  spdlog::log(level, "{}", message);
}

std::string format_duration(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  return seconds < 120 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

}  // namespace

void start_log(Verbosity verbosity) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("deltabold"));
  spdlog::set_pattern("%^%l:%$ %v");
  spdlog::set_level(verbosity == Verbosity::quiet     ? spdlog::level::warn
                    : verbosity == Verbosity::verbose ? spdlog::level::debug
                                                      : spdlog::level::info);
}

void run_without_log(const std::function<void()>& action) {
  const spdlog::level::level_enum level = spdlog::get_level();
  spdlog::set_level(spdlog::level::off);
  try {
    action();
  } catch (...) {
    spdlog::set_level(level);
    throw;
  }
  spdlog::set_level(level);
}

void log_detail(const std::string& message) { log(spdlog::level::debug, message); }
void log_info(const std::string& message) { log(spdlog::level::info, message); }
void log_error(const std::string& message) { log(spdlog::level::err, message); }

void log_new_warnings(Diagnostics& diagnostics) {
  const std::vector<Diagnostic> new_warnings = diagnostics.take_new_warnings();
  for (const std::string& text : format_warnings(new_warnings)) log(spdlog::level::warn, text);
  // Unabridged.
  for (const Diagnostic& warning : new_warnings)
    log_detail(warning.message + ": " + join_strings(warning.scope));
}

Progress::Progress(std::string label, double total) : label_(std::move(label)), total_(total) {}

Progress::~Progress() {
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  if (std::uncaught_exceptions() == 0 && done_ >= total_ * 0.999) {
    log_info(fmt::format("{}: {}", label_, done_ > 0 ? "done in " + format_duration(elapsed) : "up to date"));
  }
  const std::scoped_lock lock(screen);
  erase_bar();
}

void Progress::skip_work(double amount) {
  const std::scoped_lock lock(mutex_);
  total_ -= amount;
}

void Progress::add_progress(double amount) {
  using namespace std::chrono_literals;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const std::scoped_lock lock(mutex_);
  done_ += amount;
  const Clock::time_point now = Clock::now();
  if (now - shown_ < (terminal ? 100ms : 5s) || done_ <= 0 || done_ >= total_) return;
  shown_ = now;
  constexpr int width = 24;
  const double fraction = done_ / total_;
  const double left = std::chrono::duration<double>(now - start_).count() * (1 - fraction) / fraction;
  const std::string text = fmt::format("{} [{:<{}}] {:.0f}%, {} remaining", label_,
                                       std::string(static_cast<std::size_t>(fraction * width), '#'), width,
                                       100 * fraction, format_duration(left));
  if (!terminal) return log_info(text);
  if (!spdlog::should_log(spdlog::level::info)) return;
  const std::scoped_lock on_screen(screen);
  fmt::print(stderr, "\r{}\x1B[K", text);
  bar_is_shown = true;
}

}  // namespace deltabold::pipeline
