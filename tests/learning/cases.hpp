#pragma once

#include <map>
#include <string>
#include <vector>

#include "deltabold/io/table.hpp"
#include "deltabold/learning/participant.hpp"

namespace deltabold::learning {

/// Reads the columns that have the names of the model's inputs.
Trials make_trials(const io::Table& table, const Model& model);

/// The rows of each `subject`.
std::map<std::string, io::Table> split_by_subject(const io::Table& table);

/// A value per parameter: the named ones, else the model's fixed ones, else NaN.
std::vector<double> make_parameter_values(const Model& model,
                                          const std::map<std::string, double>& named = {});

/// One of the worked cases under reference/models.
struct ReferenceCase {
  explicit ReferenceCase(const std::string& directory);

  Model model;
  std::vector<double> values;
  Trials trials;
  io::Table latents;
  double log_likelihood = 0;
};

std::vector<std::string> list_case_names();

}  // namespace deltabold::learning
