#pragma once

#include <map>
#include <mutex>

#include "deltabold/bids/timing.hpp"
#include "deltabold/io/nifti.hpp"
#include "pipeline/load/sources.hpp"

namespace deltabold::pipeline {

/// What the sidecars say of each run. Each file is read once. Thread-safe.
class SidecarTimings {
 public:
  SidecarTimings(const Sources& sources, const DatasetConfig& dataset)
      : sources_(sources), dataset_(dataset) {}

  /// Merges the raw sidecars and then the preprocessing's. `entities` are those of the run's image if
  /// `has_image`, and else those of its events.
  bids::Timing merge_timing(const bids::Entities& entities, bool has_image);

 private:
  bids::Timing inherit_timing(const bids::FileSet& files, const bids::Entities& entities);
  const bids::Timing& read_timing(const std::filesystem::path& file);

  const Sources& sources_;
  const DatasetConfig& dataset_;
  std::mutex mutex_;
  std::map<std::filesystem::path, bids::Timing> timings_;
};

/// Sets the TR, start time and number of scans of one of the subject's runs, from the config, its
/// sidecars and its image's header. A conflicting TR goes to `errors`; other errors are thrown.
void resolve_timing(const Study& study, Subject& subject, std::size_t run_index, const bids::Timing& timing,
                    const std::optional<io::Header>& header, ErrorCollector& errors);

}  // namespace deltabold::pipeline
