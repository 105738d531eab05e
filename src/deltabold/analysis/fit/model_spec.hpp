#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/learning/method.hpp"
#include "deltabold/learning/model.hpp"
#include "deltabold/study/subject_id.hpp"

namespace deltabold::analysis {

/// A value per parameter, for each subject.
using ParameterValues = std::vector<std::vector<double>>;

struct ModelTrials {
  std::vector<learning::Trials> by_subject;
  /// Descriptions of how the inputs were read.
  std::vector<std::string> notes;
  /// The labels of the options, then those of each of the model's inputs.
  std::vector<learning::LabelSet> label_sets;
};

/// A learning model with its resolved settings and each subject's trials.
struct ModelSpec {
  std::string name;
  SourceLocation location;
  learning::Model model;
  ModelTrials trials;
  /// NaN where a parameter is to be fitted.
  ParameterValues given;
  /// The indices of the parameters that a participant's sessions have in common.
  std::vector<std::size_t> shared;
  /// The label and the subject indices of each level of `prior_by`.
  std::vector<std::pair<std::string, std::vector<std::size_t>>> prior_groups;
  /// The number of given parameters that were estimated elsewhere, per participant.
  int imported_parameter_count = 0;
  learning::Method method = learning::Method::map;
  std::uint64_t seed = 1;
  int min_search_count = 0;
  bool has_intervals = true;
  /// Whether signals are computed from the mean over subjects of each parameter.
  bool uses_group_mean = false;
  /// The number of simulations per subject for behaviour summaries.
  int simulation_count = 0;

  bool is_free(std::size_t parameter) const { return std::isnan(given.front()[parameter]); }
  std::vector<std::string> list_free_names() const;
};

/// The number of distinct participants among the subjects at `indices`.
int count_participants(std::span<const SubjectId> subjects, std::span<const std::size_t> indices);

/// Reduces a value per subject to a value per participant, ordered by ID: the mean of the sessions that are
/// not NaN.
std::vector<double> average_sessions(std::span<const SubjectId> subjects, std::span<const double> values);

}  // namespace deltabold::analysis
