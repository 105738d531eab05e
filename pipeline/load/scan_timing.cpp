#include "pipeline/load/scan_timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "deltabold/bids/sidecar.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {
namespace {

using bids::timing_tolerance;

struct StatedTr {
  double seconds = 0;
  std::filesystem::path file;
};

/// Each statement of the TR in the data, the sidecars' first.
std::vector<StatedTr> list_stated_trs(const bids::Timing& timing, const std::optional<io::Header>& header) {
  std::vector<StatedTr> trs;
  if (const bids::Timing::Field* field = timing.find_field("RepetitionTime"))
    trs.push_back({field->values[0], field->file});
  if (const std::optional<double> interval = bids::compute_volume_interval(timing)) {
    trs.push_back({*interval, timing.fields.at("VolumeTiming").file});
  } else if (header && header->tr) {
    trs.push_back({*header->tr, header->header_file});
  }
  return trs;
}

double resolve_tr(const Study& study, const bids::Timing& timing, const std::optional<io::Header>& header,
                  ErrorCollector& errors) {
  constexpr double min_tr = 0.02, max_tr = 30;
  const DatasetConfig& dataset = study.config.dataset;
  const std::vector<StatedTr> trs = list_stated_trs(timing, header);
  if (dataset.tr) {
    const auto is_consistent = [&](const StatedTr& tr) {
      return std::abs(tr.seconds - *dataset.tr) <= timing_tolerance;
    };
    if (!trs.empty() && std::ranges::none_of(trs, is_consistent)) {
      study.add_warning({"overridden_tr", dataset.get_location("tr"),
                         fmt::format("dataset.tr is {} s, and wins over the {:g} s that the data state",
                                     *dataset.tr, trs[0].seconds),
                         "remove dataset.tr if the data are right"});
    }
    return *dataset.tr;
  }
  if (trs.empty()) {
    throw InputError("missing_tr", dataset.get_location(), "no sidecar or image header gives the TR",
                     "set dataset.tr, in seconds");
  }
  if (std::abs(trs.front().seconds - trs.back().seconds) > timing_tolerance) {
    errors.add_error({"invalid_tr",
                      {trs.back().file},
                      fmt::format("this file gives a TR of {:g} s, but {} gives {:g} s", trs.back().seconds,
                                  trs.front().file.string(), trs.front().seconds),
                      "set dataset.tr to the right one"});
  }
  if (trs[0].seconds < min_tr || trs[0].seconds > max_tr) {
    throw InputError("invalid_tr", {trs[0].file},
                     fmt::format("a TR of {:g} s is not plausible", trs[0].seconds),
                     "set dataset.tr, in seconds");
  }
  return trs[0].seconds;
}

/// The start time that the sidecars imply, if they say whether slice timing was corrected.
std::optional<double> find_stated_start_time(const bids::Timing& timing, double tr) {
  if (const std::optional<double> start_time = timing.get_number("StartTime")) return start_time;
  if (timing.get_number("SliceTimingCorrected") == 0.0) return bids::compute_acquisition_midpoint(timing, tr);
  return std::nullopt;
}

double resolve_start_time(const Study& study, const bids::Timing& timing, double tr) {
  const Config& config = study.config;
  const MicrotimeConfig& microtime = config.first_level.microtime;
  std::optional<double> start_time = config.dataset.start_time;
  std::optional<int> bin = microtime.onset;
  const bool is_spm_default =
      !start_time && !bin && config.first_level.convolution == RegressorsConfig::Convolution::spm;
  if (is_spm_default) bin = std::max(1, microtime.resolution / 2);
  if (bin) start_time = (*bin - 1) * tr / microtime.resolution;

  if (start_time) {
    std::optional<double> stated;
    // The config replaces the sidecars' keys, even invalid ones.
    ErrorCollector().try_action([&] {
      stated = find_stated_start_time(timing, tr);
      if (!stated && is_spm_default) stated = bids::compute_acquisition_midpoint(timing, tr);
    });
    // SPM's default bin ends at the middle of the TR.
    const double tolerance = timing_tolerance + (is_spm_default ? 1.5 * tr / microtime.resolution : 0);
    if (stated && std::abs(*start_time - *stated) > tolerance) {
      study.add_warning(
          {"overridden_start_time",
           {},
           fmt::format("scans are sampled {:g} s into each TR, {}; the sidecars imply {:g} s", *start_time,
                       is_spm_default ? "as in SPM" : "as the config says", *stated),
           fmt::format("if the sidecars are right, set dataset.start_time: {:g}{}", *stated,
                       microtime.onset ? " in place of first_level.microtime.onset" : "")});
    }
  } else if (start_time = find_stated_start_time(timing, tr); !start_time) {
    start_time = bids::compute_acquisition_midpoint(timing, tr);
    study.add_warning(
        {"assumed_start_time",
         {},
         fmt::format("no sidecar gives StartTime, so each scan is taken to be at the middle of its {}",
                     *start_time == tr / 2 ? "TR" : "acquisition"),
         fmt::format("set dataset.start_time to the reference time of slice-timing correction, or to "
                     "{:g} if there was none",
                     *start_time)});
  }
  if (*start_time < 0 || *start_time > tr) {
    throw InputError("invalid_acquisition_time", config.dataset.get_location("start_time"),
                     fmt::format("a start time of {:g} s is outside the TR of {:g} s", *start_time, tr),
                     "set dataset.start_time, in seconds from the start of a volume");
  }
  return *start_time;
}

std::size_t resolve_scan_count(const Subject& subject, std::size_t run_index, std::size_t stated_count,
                               const DatasetConfig& dataset) {
  const Run& run = subject.runs[run_index];
  if (dataset.scans.empty()) {
    if (stated_count != 0) return stated_count;
    if (run.confound_files.empty()) {
      throw InputError("missing_scan_count", dataset.get_location(), "no image gives the number of scans",
                       "set dataset.scans to a number, or a list by run");
    }
    const std::filesystem::path& file = run.confound_files[0];
    return (io::starts_with_numbers(file) ? io::read_matrix(file) : io::read_table(file)).get_row_count();
  }
  // The run's number selects the entry, so that a missing or reordered run does not shift the others.
  const auto get_number = [](const Run& other) {
    return parse_number(bids::get_entity(other.entities, "run")).value_or(0);
  };
  std::vector<double> numbers(subject.runs.size());
  std::ranges::transform(subject.runs, numbers.begin(), get_number);
  std::ranges::sort(numbers);
  const bool is_numbered_from_one = numbers.front() == 1 && numbers.back() == double(numbers.size()) &&
                                    std::ranges::adjacent_find(numbers) == numbers.end();
  const bool uses_number =
      get_number(run) >= 1 && (is_numbered_from_one || subject.runs.size() != dataset.scans.size());
  const double index = dataset.scans.size() == 1 ? 0 : uses_number ? get_number(run) - 1 : double(run_index);
  if (index >= double(dataset.scans.size())) {
    throw InputError("invalid_config", dataset.get_location("scans"), "the list has no entry for this run",
                     "give a number for each run", {run.get_stem()});
  }
  const auto scan_count = std::size_t(dataset.scans[std::size_t(index)]);
  if (stated_count != 0 && stated_count != scan_count && !run.bold.empty()) {
    throw InputError(
        "inconsistent_data", {run.bold[0]},
        fmt::format("the image has {} scans, but dataset.scans says {}", stated_count, scan_count),
        "remove dataset.scans");
  }
  return scan_count;
}

/// The number of volumes that VolumeTiming lists, or 0 without that key.
std::size_t count_timed_volumes(const bids::Timing& timing, const std::optional<io::Header>& header,
                                const DatasetConfig& dataset) {
  const bids::Timing::Field* field = timing.find_field("VolumeTiming");
  if (field == nullptr) return 0;
  if (!dataset.tr && std::abs(field->values[0]) > timing_tolerance) {
    throw InputError(
        "invalid_timing", {field->file},
        fmt::format("VolumeTiming starts at {:g} s, so the time origin of the onsets is ambiguous",
                    field->values[0]),
        fmt::format("set dataset.tr: {:g} to count onsets from the first volume, and subtract {:g} "
                    "from them if they are on the clock of VolumeTiming",
                    bids::compute_volume_interval(timing).value_or(0), field->values[0]));
  }
  if (header && header->volume_count > field->values.size()) {
    throw InputError("inconsistent_data", {field->file},
                     fmt::format("VolumeTiming lists {} volumes, but {} has {}", field->values.size(),
                                 header->header_file.string(), header->volume_count),
                     "list one time for each volume");
  }
  return field->values.size();
}

void require_no_conflict(const bids::Timing& a, const bids::Timing& b, const DatasetConfig& dataset) {
  bids::Timing used = a;
  if (dataset.tr) used.fields.erase("RepetitionTime");
  if (dataset.start_time) {
    std::erase_if(used.fields, [](const auto& field) {
      return field.first != "RepetitionTime" && field.first != "VolumeTiming";
    });
  }
  const std::optional<std::string> key = used.find_conflicting_key(b);
  if (!key) return;
  throw InputError("ambiguous_file", {a.fields.at(*key).file},
                   fmt::format("this sidecar and {} apply to one run, and differ in {}",
                               b.fields.at(*key).file.string(), *key),
                   "correct one of them, or select one with dataset.entities");
}

}  // namespace

bids::Timing SidecarTimings::merge_timing(const bids::Entities& entities, bool has_image) {
  bids::Timing timing;
  for (const bids::FileSet* files : {&sources_.raw_sidecars, &sources_.sidecars}) {
    // A run's sidecars may have entities that `entities` lacks: its echoes or, without an image, any.
    std::optional<bids::Timing> specific;
    for (const bids::File* file : files->find_compatible_files(entities)) {
      bids::Entities shared = file->entities;
      for (const char* key : {"echo", "part"}) shared.erase(key);
      const bool applies = bids::has_all_entities(entities, shared) || (!has_image && shared.contains("sub"));
      if (!applies || bids::has_all_entities(entities, file->entities)) continue;
      bids::Entities extended = entities;
      extended.insert(file->entities.begin(), file->entities.end());
      const bids::Timing variant = inherit_timing(*files, extended);
      if (specific) require_no_conflict(*specific, variant, dataset_);
      if (!specific) specific.emplace();
      specific->override_fields(variant);
    }
    timing.override_fields(specific ? *specific : inherit_timing(*files, entities));
  }
  return timing;
}

bids::Timing SidecarTimings::inherit_timing(const bids::FileSet& files, const bids::Entities& entities) {
  bids::Timing timing;
  const std::vector<const bids::File*> sidecars = files.find_inherited_files(entities);
  for (std::size_t i = 0; i < sidecars.size(); ++i) {
    const bids::File& file = *sidecars[i];
    for (const bids::File* earlier : std::span(sidecars).first(i)) {
      const bool overrides = earlier->path.parent_path() != file.path.parent_path() ||
                             bids::has_all_entities(file.entities, earlier->entities);
      if (!overrides) require_no_conflict(read_timing(earlier->path), read_timing(file.path), dataset_);
    }
    timing.override_fields(read_timing(file.path));
  }
  return timing;
}

const bids::Timing& SidecarTimings::read_timing(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  const auto cached = timings_.find(file);
  return cached != timings_.end() ? cached->second : timings_[file] = bids::read_timing(file);
}

void resolve_timing(const Study& study, Subject& subject, std::size_t run_index, const bids::Timing& timing,
                    const std::optional<io::Header>& header, ErrorCollector& errors) {
  Run& run = subject.runs[run_index];
  run.tr = resolve_tr(study, timing, header, errors);
  run.start_time = resolve_start_time(study, timing, run.tr);
  const std::size_t timed_count = count_timed_volumes(timing, header, study.config.dataset);
  run.scan_count = resolve_scan_count(subject, run_index, header ? header->volume_count : timed_count,
                                      study.config.dataset);
}

}  // namespace deltabold::pipeline
