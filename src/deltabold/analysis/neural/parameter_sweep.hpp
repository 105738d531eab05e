#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/analysis/neural/roi_series.hpp"
#include "deltabold/analysis/neural/rows.hpp"
#include "deltabold/glm/contrast.hpp"
#include "deltabold/learning/run.hpp"

namespace deltabold::analysis {

struct SweepGridSpec {
  /// Takes precedence over `range` and `point_count`.
  std::vector<double> values;
  /// The lowest and highest value; empty for the parameter's bounds.
  std::vector<double> range;
  std::optional<int> point_count;
};

/// Ascending. An empty `spec` gives the parameter's levels if it is discrete, and otherwise 11 points.
std::vector<double> make_sweep_grid(const SweepGridSpec& spec, const learning::Parameter& parameter);

struct SweepSpec {
  std::string name;
  SourceLocation location;
  /// "model.parameter".
  std::string parameter_name;
  /// Not owned.
  const learning::Model* model = nullptr;
  /// Into Model::parameters.
  std::size_t parameter_index = 0;
  std::vector<double> grid;
  std::string design_name;
  /// A t contrast of that design.
  std::string contrast_name;
  glm::Combine combine = glm::Combine::precision;
};

/// One subject's inputs to a sweep.
struct SweepSubject {
  /// The swept parameter's estimate from behaviour.
  double estimate = not_available;
  /// The values that the regressors use, in the order of Model::parameters.
  std::vector<double> parameters;
  /// Not owned.
  const learning::Trials* trials = nullptr;
  /// Builds the design with the swept parameter at `value` and the model's signals replaced by `signals`.
  std::function<design::ParticipantDesign(double value, learning::Signals signals)> build_design;
  /// Builds the design with `parameters` unchanged.
  std::function<design::ParticipantDesign()> build_fitted_design;
};

struct SweepResult {
  std::vector<SweepValueRow> values;
  std::vector<SweepPeakRow> peaks;
  std::vector<SweepGroupRow> group;
};

/// The design at each value of the grid, followed by the fitted design. Throws an InputError if a value gives
/// regressors that are not finite, or a run without a residual degree of freedom.
std::vector<design::ParticipantDesign> build_sweep_designs(const SweepSpec& spec,
                                                           const SweepSubject& subject);

/// Computes the log evidence and the contrast's effect in each ROI at each value of the grid.
/// `load_subject` is called in parallel.
SweepResult run_parameter_sweep(const SweepSpec& spec, const NeuralSample& sample,
                                const std::function<SweepSubject(std::size_t subject)>& load_subject,
                                const RoiSeriesSource& series, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
