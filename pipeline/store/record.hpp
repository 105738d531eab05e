#pragma once

#include <optional>

#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// In the output directory.
inline constexpr std::string_view steps_directory = ".deltabold/steps";

/// What a step wrote, and from what.
struct StepRecord {
  struct File {
    std::string path;
    std::uintmax_t size = 0;
    std::string hash;
    /// In nanoseconds. Unlike the other members, it does not identify the content.
    std::int64_t modification_time = 0;

    bool operator==(const File& other) const { return path == other.path && hash == other.hash; }
  };

  StepId id;
  std::string inputs;
  std::string settings;
  bool set_aside = false;
  std::vector<File> files;
  std::vector<Diagnostic> diagnostics;
};

/// Nothing if the step's folder holds no readable record.
std::optional<StepRecord> read_record(const std::filesystem::path& directory);
std::vector<StepRecord> read_records(const std::filesystem::path& output_directory);
void write_record(const std::filesystem::path& directory, const StepRecord& record);
/// Marks the record as verified now.
void touch_record(const std::filesystem::path& directory);
/// When the record was last written or verified, in nanoseconds.
std::int64_t get_record_time(const std::filesystem::path& directory);

}  // namespace deltabold::pipeline
