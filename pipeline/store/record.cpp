#include "pipeline/store/record.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "deltabold/io/file.hpp"
#include "pipeline/store/lease.hpp"

namespace deltabold {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLocation, file, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, kind, location, message, remedy, scope)

}  // namespace deltabold

namespace deltabold::pipeline {

namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepId, stage, name, subject)
// A record of release 0.2.0 has no `modification_time` and no `diagnostics`.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StepRecord::File, path, size, hash, modification_time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StepRecord, id, inputs, settings, set_aside, files,
                                                diagnostics)

std::optional<StepRecord> read_record(const fs::path& directory) {
  std::ifstream in(directory / "record.json");
  if (!in) return std::nullopt;
  try {
    auto record = nlohmann::json::parse(in).get<StepRecord>();
    // A record decides what is removed, so it must not reach outside the output folder.
    std::erase_if(record.files, [](const StepRecord::File& file) {
      const fs::path path = fs::path(file.path).lexically_normal();
      return path.empty() || path.is_absolute() || *path.begin() == "..";
    });
    return record;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::vector<StepRecord> read_records(const fs::path& output_directory) {
  std::vector<StepRecord> records;
  std::error_code absent;
  for (const fs::path& directory : fs::directory_iterator(output_directory / steps_directory, absent)) {
    if (std::optional<StepRecord> record = read_record(directory)) records.push_back(std::move(*record));
  }
  return records;
}

void write_record(const fs::path& directory, const StepRecord& record) {
  io::write_file(directory / "record.new",
                 nlohmann::json(record).dump(1, ' ', false, nlohmann::json::error_handler_t::replace));
  fs::rename(directory / "record.new", directory / "record.json");
}

void touch_record(const fs::path& directory) { touch_file(directory / "record.json"); }

std::int64_t get_record_time(const fs::path& directory) {
  return io::get_file_status(directory / "record.json").value_or(io::FileStatus()).modification_time;
}

}  // namespace deltabold::pipeline
