#pragma once

#include "pipeline/config/regressors.hpp"

namespace deltabold::space {
struct Smoothing;
}

namespace deltabold::pipeline {

/// The choices are kept as the words of the config, which the sidecars repeat.
struct FirstLevelConfig : RegressorsConfig {
  std::string preset;
  double smoothing = 0;
  std::string kernel = "gaussian";
  std::filesystem::path mask;
  std::vector<std::string> rois;
  bool implicit_mask = false;
  std::string scaling = "percent";
  std::string noise = "auto";
  std::string combine = "precision";
  std::vector<std::string> save;

  bool has_spm_noise() const { return noise.starts_with("spm"); }
  space::Smoothing get_smoothing() const;
  bool is_output_saved(const std::string& output_name) const;

  void declare_keys(Keys& keys) override;
  void use_spm_defaults() override;
};

}  // namespace deltabold::pipeline
