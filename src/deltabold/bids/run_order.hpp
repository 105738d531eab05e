#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/diagnostic.hpp"

namespace deltabold::bids {

/// An `acq_time`, of which the date, the time of day or both may be unknown.
struct AcquisitionTime {
  /// Days since 1970.
  std::optional<int> day;
  /// Seconds since midnight.
  std::optional<double> second;
  SourceLocation location;
};

/// Parses an ISO 8601 date and time, date, or time. Nothing if `text` is none of these.
std::optional<AcquisitionTime> parse_acquisition_time(std::string_view text);

/// What the data state about when one run took place.
struct RunRecord {
  Entities entities;
  std::filesystem::path events_file;
  /// From the scans table and the sessions table.
  AcquisitionTime scan_time;
  AcquisitionTime session_time;
};

struct OrderSpec {
  /// The entries of `dataset.order`.
  std::vector<Entities> entries;
  SourceLocation location;
  /// The runs are consecutive parts of one table, whose row order replaces their labels.
  bool is_single_table = false;
  /// Whether a result depends on the order of a session's runs, and on the order of the sessions. If so,
  /// an order that is undetermined, or on which two sources disagree, is an error.
  bool requires_run_order = false;
  bool requires_session_order = false;
};

/// The indices of one participant's `runs` in chronological order.
std::vector<std::size_t> sort_runs(const std::vector<RunRecord>& runs, const OrderSpec& spec);

}  // namespace deltabold::bids
