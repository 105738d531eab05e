#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace deltabold::bids {

/// Seconds within which two statements of a time agree.
inline constexpr double timing_tolerance = 0.001;

/// The timing keys of a run's JSON sidecars.
struct Timing {
  struct Field {
    /// Seconds; one value unless the key holds a list. A boolean is 0 or 1, and a non-numeric value is NaN.
    std::vector<double> values;
    std::filesystem::path file;
  };

  /// By BIDS key.
  std::map<std::string, Field> fields;

  /// Overrides each key that `deeper` has.
  void override_fields(const Timing& deeper);
  const Field* find_field(const std::string& key) const;
  std::optional<double> get_number(const std::string& key) const;
  /// A key that both have with different values, other than SliceTiming.
  std::optional<std::string> find_conflicting_key(const Timing& other) const;
};

/// The interval of VolumeTiming, if that key is present. Throws unless the volumes are evenly spaced.
std::optional<double> compute_volume_interval(const Timing& timing);

/// Seconds from a volume's onset to the middle of its acquisition, which fills only part of `tr` in a
/// sparse sequence. Throws if DelayTime, FrameAcquisitionDuration or SliceTiming does not fit in `tr`.
double compute_acquisition_midpoint(const Timing& timing, double tr);

}  // namespace deltabold::bids
