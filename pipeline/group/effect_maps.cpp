#include "pipeline/group/effect_maps.hpp"

#include <fmt/core.h>

#include <cmath>

#include "deltabold/io/nifti.hpp"
#include "pipeline/load/maps.hpp"
#include "pipeline/load/space.hpp"

namespace deltabold::pipeline {

namespace fs = std::filesystem;

EffectMaps::EffectMaps(const Study& study, const Effect& effect, const std::optional<fs::path>& output)
    : is_external_(effect.is_external()),
      is_assumed_(!is_external_ && !output),
      volume_count_(count_independent_rows(effect)),
      files_(study.subjects.size()),
      variance_files_(files_) {
  const std::string variance_key = get_variance_key(effect.get_name());
  has_variances_ = is_external_
                       ? study.subjects[study.list_selected_subjects().front()].maps.contains(variance_key)
                       : !effect.is_f;
  if (is_assumed_) return;
  ErrorCollector errors;
  fs::path first;
  const auto check_header = [&](const fs::path& file) {
    const io::Header header = io::read_header(file);
    if (is_external_ && header.volume_count != 1) {
      throw InputError("malformed_file", {file},
                       fmt::format("expected 1 volume in a contrast map, got {}", header.volume_count),
                       "match only contrast maps");
    }
    warn_if_forms_disagree(header, *study.options.diagnostics);
    if (grid_) return io::require_same_grid(header.grid, file, *grid_, first);
    grid_ = header.grid;
    first = file;
  };
  for (const std::size_t i : study.list_selected_subjects()) {
    const Subject& subject = study.subjects[i];
    const auto get_path = [&](const std::string& key, std::string_view stat) {
      return is_external_ ? subject.maps.at(key)
                          : output.value_or("") / get_map_path(study, subject, effect, stat);
    };
    const fs::path file = get_path(effect.get_name(), "effect");
    if (!is_external_ && !fs::exists(file)) continue;
    files_[i] = file;
    errors.try_action([&] { check_header(file); });
    if (has_variances_) variance_files_[i] = get_path(variance_key, "variance");
    if (has_variances_ && is_external_) errors.try_action([&] { check_header(variance_files_[i]); });
  }
  errors.throw_errors();
}

std::vector<float> EffectMaps::read_subject(std::size_t subject) const {
  std::vector<float> values = io::read_image(files_[subject]).values;
  for (float& value : values) {
    if (!std::isfinite(value) || (is_external_ && value == 0)) value = not_available;
  }
  return values;
}

std::vector<float> EffectMaps::read_variances(std::size_t subject) const {
  std::vector<float> variances = io::read_image(variance_files_[subject]).values;
  for (float& variance : variances) {
    if (variance < 0) {
      throw InputError("invalid_value", {variance_files_[subject]},
                       fmt::format("a variance image contains the negative value {}", variance),
                       "match the variance images (FSL's varcope) under variances");
    }
    if (!std::isfinite(variance) || variance == 0) variance = not_available;
  }
  return variances;
}

analysis::EffectSource EffectMaps::make_source() const {
  return {grid_.value_or(io::Grid()), [this](std::size_t subject) { return read_subject(subject); },
          [this](std::size_t subject) { return read_variances(subject); }};
}

void EffectMaps::add_variances_to(Fingerprint& fingerprint) const {
  for (const fs::path& file : variance_files_) {
    if (!file.empty()) fingerprint.add_image(file);
  }
}

void EffectMaps::update_fingerprint(Fingerprint& fingerprint) const {
  for (const fs::path& file : files_) {
    if (file.empty()) {
      fingerprint.add_text("none");
    } else {
      fingerprint.add_image(file);
    }
  }
}

}  // namespace deltabold::pipeline
