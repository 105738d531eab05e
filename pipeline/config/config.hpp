#pragma once

#include "pipeline/config/dataset.hpp"
#include "pipeline/config/designs.hpp"
#include "pipeline/config/first_level.hpp"
#include "pipeline/config/group.hpp"
#include "pipeline/config/models.hpp"
#include "pipeline/config/neural.hpp"
#include "pipeline/config/report.hpp"
#include "pipeline/config/rois.hpp"

namespace deltabold::pipeline {

struct Config : Section {
  DatasetConfig dataset;
  std::filesystem::path output;
  std::uint64_t seed = 1;
  std::filesystem::path cache;
  TrialsConfig trials;
  Named<ModelConfig> models;
  Named<BehaviourConfig> behaviour;
  Named<StatisticConfig> statistics;
  Named<DesignConfig> designs;
  std::vector<std::string> exports;
  FirstLevelConfig first_level;
  GroupConfig group;
  Named<RoiConfig> rois;
  Named<CorrelationConfig> correlations;
  Named<ComparisonConfig> comparisons;
  Named<SweepConfig> sweeps;
  Named<TimeCourseConfig> time_courses;
  ReportConfig report;

  /// Whether any design is made here, and not from maps made elsewhere.
  bool has_regressors() const;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
  /// Rules about inputs that the command line may still supply.
  void check_inputs() const;
};

Config read_config(const Node& document);

/// Throws unless the names give distinct file names.
void check_names(const std::vector<std::pair<std::string, SourceLocation>>& names);

template <class T>
void check_names(const Named<T>& entries) {
  std::vector<std::pair<std::string, SourceLocation>> names;
  names.reserve(entries.size());
  for (const Entry<T>& entry : entries) names.emplace_back(entry.name, entry.location);
  check_names(names);
}

}  // namespace deltabold::pipeline
