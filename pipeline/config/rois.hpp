#pragma once

#include "pipeline/config/group.hpp"

namespace deltabold::pipeline {

struct RoiConfig : Section {
  std::vector<double> sphere;
  std::filesystem::path mask;
  std::filesystem::path labels;
  std::string conjunction;
  std::string cluster;

  std::optional<double> radius;
  std::optional<double> above;
  std::filesystem::path names;
  std::vector<std::string> label;
  std::vector<double> near;
  /// A mask, unless its whole name is "left" or "right".
  std::filesystem::path inside;
  std::string space;

  bool is_cluster() const { return !near.empty(); }
  /// -1 for `inside: left`, 1 for `inside: right`, otherwise 0.
  int get_side() const;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct CorrelationConfig : CohortConfig {
  std::vector<std::string> rois;
  std::string effect;
  std::string family;

  void declare_keys(Keys& keys) override;
};

}  // namespace deltabold::pipeline
