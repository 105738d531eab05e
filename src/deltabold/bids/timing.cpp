#include "deltabold/bids/timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "deltabold/core/error.hpp"

namespace deltabold::bids {
namespace {

/// Throws unless every value of `key` is between 0 and `max_seconds`.
void require_within_tr(const Timing& timing, const std::string& key, double max_seconds, double tr) {
  const Timing::Field& field = timing.fields.at(key);
  for (const double value : field.values) {
    if (value >= 0 && value <= max_seconds) continue;
    throw InputError("invalid_acquisition_time", {field.file},
                     fmt::format("{} must be in seconds and within the TR of {:g} s, got {}", key, tr,
                                 std::isnan(value) ? "a non-numeric value" : fmt::format("{:g}", value)),
                     "correct the sidecar, or set dataset.start_time, in seconds from the start of a volume");
  }
}

double compute_slice_midpoint(const std::vector<double>& slice_times, double tr) {
  const std::set<double> times(slice_times.begin(), slice_times.end());
  if (times.size() < 2) return tr / 2;
  const double first = *times.begin(), last = *times.rbegin();
  const double slice_duration = (last - first) / double(times.size() - 1);
  const bool is_sparse = tr - (last + slice_duration - first) > slice_duration;
  return is_sparse ? (first + last + slice_duration) / 2 : tr / 2;
}

}  // namespace

void Timing::override_fields(const Timing& deeper) {
  for (const auto& [key, field] : deeper.fields) fields[key] = field;
}

const Timing::Field* Timing::find_field(const std::string& key) const {
  const auto entry = fields.find(key);
  return entry == fields.end() ? nullptr : &entry->second;
}

std::optional<double> Timing::get_number(const std::string& key) const {
  const Field* field = find_field(key);
  return field == nullptr ? std::nullopt : std::optional(field->values.front());
}

std::optional<std::string> Timing::find_conflicting_key(const Timing& other) const {
  const auto is_close = [](double a, double b) { return !(std::abs(a - b) > timing_tolerance); };
  for (const auto& [key, field] : fields) {
    // The echoes of one acquisition may differ in SliceTiming.
    const Field* other_field = key == "SliceTiming" ? nullptr : other.find_field(key);
    if (other_field != nullptr && !std::ranges::equal(field.values, other_field->values, is_close))
      return key;
  }
  return std::nullopt;
}

std::optional<double> compute_volume_interval(const Timing& timing) {
  // Scanners round time stamps to a few milliseconds.
  constexpr double max_jitter_seconds = 0.01;
  const Timing::Field* field = timing.find_field("VolumeTiming");
  if (field == nullptr) return std::nullopt;
  const std::vector<double>& times = field->values;
  const double interval = (times.back() - times.front()) / double(times.size() - 1);
  bool is_even = interval > 0;
  for (std::size_t scan = 0; is_even && scan < times.size(); ++scan)
    is_even = std::abs(times[scan] - times.front() - double(scan) * interval) <= max_jitter_seconds;
  if (is_even) return interval;
  throw InputError("unsupported", {field->file},
                   "VolumeTiming is not a list of evenly spaced times, which the high-pass filter and the "
                   "noise models require",
                   "correct the sidecar, or list the runs that it describes under dataset.exclude");
}

double compute_acquisition_midpoint(const Timing& timing, double tr) {
  if (const double delay = timing.get_number("DelayTime").value_or(0); delay != 0) {
    require_within_tr(timing, "DelayTime", tr - timing_tolerance, tr);
    return (tr - delay) / 2;
  }
  if (const std::optional<double> duration = timing.get_number("FrameAcquisitionDuration")) {
    require_within_tr(timing, "FrameAcquisitionDuration", tr + timing_tolerance, tr);
    return *duration / 2;
  }
  // Older versions of BIDS use this key for one volume, and newer ones for the whole run.
  if (const double duration = timing.get_number("AcquisitionDuration").value_or(0);
      duration > 0 && duration <= tr)
    return duration / 2;
  const Timing::Field* slices = timing.find_field("SliceTiming");
  if (slices == nullptr) return tr / 2;
  // Early converters wrote milliseconds. No TR is long enough for such values to be seconds.
  const double unit_seconds = std::ranges::max(slices->values) > 100 ? 0.001 : 1;
  require_within_tr(timing, "SliceTiming", (tr + timing_tolerance) / unit_seconds, tr);
  std::vector<double> slice_times = slices->values;
  for (double& time : slice_times) time *= unit_seconds;
  return compute_slice_midpoint(slice_times, tr);
}

}  // namespace deltabold::bids
