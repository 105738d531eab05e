#pragma once

#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

struct ComparisonConfig : Section {
  std::vector<std::string> designs;
  std::vector<std::string> rois;
  bool maps = true;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct SweepConfig : Section {
  std::string parameter;
  std::string effect;
  std::vector<double> values;
  std::vector<double> range;
  std::optional<int> points;
  std::vector<std::string> rois;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct TimeCourseConfig : Section {
  enum class Method { deconvolve, average };

  std::string event;
  expr::Expression by;
  std::optional<int> bins;
  std::vector<double> window{-4, 16};
  std::optional<double> step;
  Method method = Method::deconvolve;
  std::vector<std::string> rois;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

}  // namespace deltabold::pipeline
