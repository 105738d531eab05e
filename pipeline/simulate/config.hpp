#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/runtime/options.hpp"

namespace deltabold::pipeline {

struct TaskConfig : Section {
  std::string name;
  std::optional<int> runs;
  std::optional<int> trials;
  double missed = 0.01;

  void declare_keys(Keys& keys) override;
};

/// A group of simulated participants who follow one model.
struct AgentsConfig : ModelChoiceConfig {
  int count = 20;
  Named<std::string> parameters;

  void declare_keys(Keys& keys) override;
};

/// A column of the participants table, such as a symptom rating.
struct ScoreConfig : Section {
  expr::Expression mean;
  double sd = 0;

  void declare_keys(Keys& keys) override;
};

/// A response that is planted in some spheres of the phantom.
struct SimulatedResponseConfig : Section {
  expr::Expression onset;
  expr::Expression value;
  std::vector<std::vector<double>> centres{{-12, 10, -6}, {12, 10, -6}};
  double radius = 7;
  double size = 0.5;
  double variation = 0.15;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct BoldConfig : Section {
  double tr = 2;
  double voxel_mm = 4;
  double noise = 1.5;
  TrialsConfig trials;
  Named<ModelConfig> models;
  Named<SimulatedResponseConfig> responses;

  void declare_keys(Keys& keys) override;
};

/// The config of `simulate` and `recover`.
struct SimulationConfig : Section {
  std::filesystem::path output;
  std::uint64_t seed = 1;
  TaskConfig task;
  Named<AgentsConfig> agents;
  /// At most one: a column of the sessions tables, with its value in each session.
  Named<std::vector<std::string>> sessions;
  Named<ScoreConfig> scores;
  std::optional<BoldConfig> bold;
  DatasetConfig dataset;
  TrialsConfig trials;
  Named<ModelConfig> models;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

/// `--output` overrides the key `output`.
SimulationConfig read_simulation(const Node& document, const Options& options);

}  // namespace deltabold::pipeline
