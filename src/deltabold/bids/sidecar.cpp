#include "deltabold/bids/sidecar.hpp"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "deltabold/core/error.hpp"
#include "deltabold/core/missing.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/io/file.hpp"

namespace deltabold::bids {
namespace {

using nlohmann::json;

constexpr std::size_t limit_mb = 50;
constexpr int max_nesting_depth = 100;

json read_object(const std::filesystem::path& file) {
  const auto limit_nesting = [&](int depth, json::parse_event_t /*event*/, json& /*parsed*/) {
    if (depth <= max_nesting_depth) return true;
    throw InputError("limit_exceeded", {file},
                     fmt::format("the file is over the limit of {} levels", max_nesting_depth),
                     "check that it is a BIDS sidecar");
  };
  try {
    json object = json::parse(io::read_text(file, limit_mb), limit_nesting);
    if (!object.is_object())
      throw InputError("malformed_file", {file}, "this is not a JSON object", "write it as {\"Key\": value}");
    return object;
  } catch (const json::exception& error) {
    const std::string_view error_text = error.what();
    throw InputError("malformed_file", {file},
                     fmt::format("this is not valid JSON:{}", error_text.substr(error_text.find(']') + 1)),
                     "correct the syntax");
  }
}

/// Every run depends on the keys that this checks. The others are validated only where they are used.
void require_type(const json& value, const std::string& key, const std::filesystem::path& file) {
  const bool is_boolean = key == "SliceTimingCorrected";
  if (is_boolean ? value.is_boolean() : value.is_number() || (key != "RepetitionTime" && key != "StartTime"))
    return;
  throw InputError(
      "invalid_value", {file}, fmt::format("{} cannot be {}", key, value.dump().substr(0, 60)),
      is_boolean ? "write true or false, without quotes" : "write a number of seconds, without quotes");
}

double convert_to_number(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_number() ? value.get<double>() : not_available;
}

}  // namespace

Timing read_timing(const std::filesystem::path& sidecar) {
  // BIDS counts onsets from the first stored volume, so DelayAfterTrigger and NumberOfVolumesDiscardedBy*
  // describe time that is already excluded.
  constexpr std::array keys{"RepetitionTime",           "VolumeTiming",       "StartTime",
                            "SliceTimingCorrected",     "SliceTiming",        "DelayTime",
                            "FrameAcquisitionDuration", "AcquisitionDuration"};
  const json object = read_object(sidecar);
  Timing timing;
  for (const char* key : keys) {
    const auto value = object.find(key);
    if (value == object.end() || value->empty()) continue;
    require_type(*value, key, sidecar);
    Timing::Field& field = timing.fields[key] = {.file = sidecar};
    // A scalar iterates as a list of one value.
    for (const json& item : *value) field.values.push_back(convert_to_number(item));
  }
  return timing;
}

bool is_fmriprep_dataset(const std::filesystem::path& root) {
  json description = json::object();
  ErrorCollector().try_action([&] { description = read_object(root / "dataset_description.json"); });
  const auto has_fmriprep_name = [&](const char* pointer) {
    const json::json_pointer name(pointer);
    return description.contains(name) && to_lower(description[name].dump()) == "\"fmriprep\"";
  };
  return has_fmriprep_name("/GeneratedBy/0/Name") || has_fmriprep_name("/PipelineDescription/Name");
}

std::map<std::string, std::string> read_component_masks(const std::filesystem::path& sidecar) {
  const json object = read_object(sidecar);
  std::map<std::string, std::string> masks;
  for (const auto& column : object.items()) {
    const auto mask = column.value().find("Mask");
    if (mask != column.value().end() && mask->is_string()) masks[to_lower(column.key())] = *mask;
  }
  return masks;
}

}  // namespace deltabold::bids
