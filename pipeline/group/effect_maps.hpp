#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "deltabold/analysis/group/effect_source.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/regressors/effects.hpp"

namespace deltabold::pipeline {

/// The selected subjects' maps of one effect, from the first level or from external files.
class EffectMaps {
 public:
  /// Reads the headers, and throws unless their grids match. Without `output`, which holds the first
  /// level's results, its maps are assumed to exist and have no grid.
  EffectMaps(const Study& study, const Effect& effect, const std::optional<std::filesystem::path>& output);

  bool has_subject(std::size_t subject) const { return is_assumed_ || !files_[subject].empty(); }
  const std::optional<io::Grid>& get_grid() const { return grid_; }
  /// More than one for an F contrast: its rows, less those that the others imply.
  std::size_t get_component_count() const { return volume_count_; }

  /// Those volumes, one after another, with NaN for what is missing.
  std::vector<float> read_subject(std::size_t subject) const;
  /// The first-level variances of a t contrast, with NaN for what is missing.
  std::vector<float> read_variances(std::size_t subject) const;
  bool has_variances() const { return has_variances_; }
  /// Without scalings. The result refers to this object.
  analysis::EffectSource make_source() const;
  void update_fingerprint(Fingerprint& fingerprint) const;
  void add_variances_to(Fingerprint& fingerprint) const;

 private:
  bool is_external_;
  bool is_assumed_;
  std::size_t volume_count_;
  bool has_variances_ = false;
  std::vector<std::filesystem::path> files_, variance_files_;
  std::optional<io::Grid> grid_;
};

}  // namespace deltabold::pipeline
