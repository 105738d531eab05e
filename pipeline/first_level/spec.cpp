#include "pipeline/first_level/spec.hpp"

#include <map>

namespace deltabold::pipeline {

analysis::FirstLevelSpec make_first_level_spec(const FirstLevelConfig& config) {
  using Spec = analysis::FirstLevelSpec;
  static const std::map<std::string, Spec::Noise> noise_models{{"none", Spec::Noise::none},
                                                               {"auto", Spec::Noise::voxelwise},
                                                               {"spm_ar1", Spec::Noise::spm_ar1},
                                                               {"spm12_ar1", Spec::Noise::spm12_ar1},
                                                               {"spm_fast", Spec::Noise::spm_fast}};
  return {.smoothing = config.get_smoothing(),
          .scaling = config.scaling == "percent"  ? Spec::Scaling::percent
                     : config.scaling == "global" ? Spec::Scaling::global
                                                  : Spec::Scaling::none,
          .implicit_mask = config.implicit_mask,
          .noise = noise_models.at(config.noise),
          .noise_name = config.noise,
          .noise_location = config.get_location("noise"),
          .combine = config.combine == "precision" ? Spec::Combine::precision
                     : config.combine == "mean"    ? Spec::Combine::mean
                                                   : Spec::Combine::one_model,
          .saves_residuals = config.is_output_saved("residuals")};
}

}  // namespace deltabold::pipeline
