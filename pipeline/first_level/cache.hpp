#pragma once

#include <filesystem>
#include <optional>

#include "deltabold/analysis/first_level/run_source.hpp"
#include "pipeline/fingerprint/fingerprint.hpp"

namespace deltabold::pipeline {

/// One run's smoothed, masked voxels in the `cache` directory.
struct CacheEntry {
  std::filesystem::path file;
  /// Of everything that the values depend on.
  Fingerprint inputs;

  /// Fills the storage that `allocate` returns. Returns nullopt if the file is absent, damaged or made from
  /// other inputs.
  std::optional<analysis::RunData> read_run_data(const std::function<analysis::RunData()>& allocate) const;
  /// A failure is logged, and is not an error.
  void write_run_data(const analysis::RunData& data) const;
};

}  // namespace deltabold::pipeline
