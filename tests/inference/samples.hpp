#pragma once

#include <string>

#include "deltabold/core/random.hpp"
#include "deltabold/inference/model.hpp"
#include "deltabold/inference/sample.hpp"

namespace deltabold::inference {

/// White noise around `mean` on a small grid, of which a share is missing.
inline Sample make_noise_sample(const io::Voxel& shape, std::size_t subjects, std::size_t components,
                                double mean, double missing, Random& random) {
  Sample sample{space::make_full_mask({.shape = shape}), subjects, components};
  sample.values.resize(sample.mask.size() * sample.get_stride());
  for (std::size_t voxel = 0; voxel < sample.mask.size(); ++voxel) {
    for (std::size_t subject = 0; subject < subjects; ++subject) {
      const bool absent = random.chance(missing);
      for (std::size_t i = subject; i < sample.get_stride(); i += subjects) {
        sample.at(voxel)[i] = static_cast<float>(absent ? not_available : random.draw_normal(mean));
      }
    }
  }
  return sample;
}

/// Subjects go to the groups in turn.
inline Terms make_random_terms(std::size_t subjects, std::size_t groups, bool covariate, std::size_t adjust,
                               Random& random) {
  const auto make_regressor = [&] {
    Regressor result{"x", std::vector<double>(subjects)};
    for (double& value : result.values) value = random.draw_normal(3);
    return result;
  };
  Terms terms;
  for (std::size_t i = 0; i < subjects; ++i) terms.groups.push_back(static_cast<int>(i % groups));
  for (std::size_t i = 0; groups > 1 && i < groups; ++i) terms.group_names.push_back(std::to_string(i));
  if (covariate) terms.covariate = make_regressor();
  while (terms.adjust.size() < adjust) terms.adjust.push_back(make_regressor());
  return terms;
}

}  // namespace deltabold::inference
