#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "deltabold/design/convolution.hpp"
#include "deltabold/space/mask.hpp"

namespace deltabold::design {

/// What all designs share in one run. Each matrix has a row per scan after the dummy volumes.
struct RunNuisance {
  /// The run's index among the participant's runs.
  std::size_t run = 0;
  std::size_t dummy_volumes = 0;
  /// Centred. The run's constant is not among them.
  Eigen::MatrixXd confounds;
  std::vector<std::string> names;
  /// The high-pass filter's basis; orthonormal, and may have no columns.
  Eigen::MatrixXd cosines;
  /// Rows that are to be left out of the fit, in order.
  std::vector<std::size_t> censored;
  /// For each, the name of its indicator column in tables and exports.
  std::vector<std::string> censored_names;
};

struct NamedColumns {
  std::vector<std::string> names;
  Eigen::MatrixXd values;

  /// A name that is already in use gets the prefix "confound_", so that no name is reserved.
  void append_columns(const NamedColumns& other);
};

/// The confounds, then an indicator column for each censored scan.
NamedColumns get_confound_columns(const RunNuisance& nuisance);

/// One event's occurrences in a run, each with a regressor of its own (the first basis function).
struct SingleTrials {
  std::string event;
  /// The event's own column, which is the sum of these.
  Eigen::Index column = 0;
  Eigen::MatrixXd regressors;
  /// For each, its row among the participant's events, and its onset.
  std::vector<std::size_t> rows;
  std::vector<double> onsets;
  /// The event's columns, from `column` on, by occurrences: see compute_amplitude_weights().
  Eigen::MatrixXd amplitude_weights;
};

/// Whether a run contributes to a weighted sum of betas and, if not, the cause.
enum class Estimability {
  estimable,
  /// A weighted regressor is absent, constant or negligibly small.
  absent,
  /// The other regressors, the confounds and the drift terms explain it almost completely.
  confounded,
  /// Its standard error is many times that in the participant's best run.
  imprecise,
  /// The run has too few degrees of freedom to estimate its variance.
  insufficient_df,
};

struct RunDesign {
  /// "sub-01_task-bandit_run-1".
  std::string stem;
  /// `scans` includes the dummy volumes; the matrices below do not.
  Sampling sampling;
  /// One 4D file or a series of 3D files; empty in a study without images.
  std::vector<std::filesystem::path> bold;
  RunNuisance nuisance;
  /// The events behind the first columns. The last `continuous_columns` have none.
  std::vector<Condition> conditions;
  std::size_t continuous_columns = 0;
  std::vector<SingleTrials> single_trials;
  /// Unfiltered, with a column for each of ParticipantDesign::columns.
  Eigen::MatrixXd raw_matrix;
  /// The same, with 0 in each column that is absent, constant or negligibly small in this run.
  Eigen::MatrixXd matrix;

  // resolve_estimability() sets the rest.
  /// Whether the run enters the fit and the exports.
  bool is_used = false;
  Eigen::Index df = 0;
  /// A linearly independent subset of the columns that spans all of them.
  std::vector<Eigen::Index> fitted_columns;
  /// The same for the columns of `nuisance.cosines` and `nuisance.confounds`.
  std::vector<Eigen::Index> fitted_cosines, fitted_confounds;
  /// Of each column's own beta.
  std::vector<Estimability> estimability;
  /// X'X of `matrix` over the kept scans, after the nuisance is projected out.
  Eigen::MatrixXd information;

  bool is_fitted(Eigen::Index column) const;
  /// `matrix` with 0 outside `fitted_columns`.
  Eigen::MatrixXd get_fitted_matrix() const;
};

struct Contrast {
  std::string name;
  bool is_f = false;
  /// A row per tested sum, with a column for each of ParticipantDesign::columns.
  Eigen::MatrixXd weights;

  // resolve_estimability() sets the rest.
  /// The rows that are not linear combinations of earlier rows.
  std::vector<Eigen::Index> tested_rows;
  /// By run, then by row of `weights`.
  std::vector<std::vector<Estimability>> estimability;
  /// By run: `weights` on its fitted columns, with 0 in each row that it cannot estimate.
  std::vector<Eigen::MatrixXd> run_weights;

  bool is_estimable(std::size_t run, Eigen::Index row) const {
    return estimability[run][row] == Estimability::estimable;
  }
  std::size_t count_runs(Eigen::Index row) const;
  /// Whether each tested row has at least one run. If not, the participant gets no maps of it.
  bool is_estimable() const;
  /// The tested rows' weights in one run, when each row is the mean over the runs that estimate it.
  Eigen::MatrixXd get_mean_weights(std::size_t run) const;
};

/// One design of one participant. The first level and every export read the model from this alone.
struct ParticipantDesign {
  std::string name;
  Convolution convolution;
  /// The same in every run.
  std::vector<std::string> columns;
  std::vector<RunDesign> runs;
  std::vector<Contrast> contrasts;
  /// Reads the voxels to analyse. Empty if the study has neither images nor a mask.
  std::function<space::Mask()> load_mask;
  /// Whether SPM's threshold of 0.8 of the global signal also applies, in every scan.
  bool has_implicit_mask = false;

  /// Indices into `runs`.
  std::vector<std::size_t> get_used_runs() const;
};

}  // namespace deltabold::design
