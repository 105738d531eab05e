#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/end_to_end/learning/tables.hpp"

namespace deltabold::test {

/// A trial of a simulated two-armed bandit. `condition`, `arm` and `reward` are 0 or 1.
struct BanditRow {
  int subject = 0;
  int block = 0;
  /// From 1 within the block.
  int trial = 0;
  int condition = 0;
  int arm = 0;
  int reward = 0;

  int get_total_trial() const;
};

using CellFormat = std::function<std::string(const BanditRow&)>;

/// Simulated Q-learners that are reset in each of 4 blocks of 30 trials, as one table.
class BanditStudy : public Workspace {
 public:
  explicit BanditStudy(std::uint64_t seed = 1, int participant_count = 3);

  /// Writes trials.tsv from `rows` and `columns`, and returns a config that fits `model` as m.
  std::string make_config(const std::string& model, const std::string& extra_keys = "") const;
  /// Fits it and returns the log.
  std::string fit_model(const std::string& model, const std::string& extra_keys = "") const;
  std::string expect_model_error(const std::string& model, const std::string& extra_keys = "") const;
  /// A column of the model's parameters.tsv.
  std::vector<double> get_fitted_values(const std::string& column) const;
  /// Each participant's NLL with beta = 3 and the learning rate of each condition, computed without the
  /// library.
  std::vector<double> compute_nll(double rate_0 = 0.3, double rate_1 = 0.3, double stickiness = 0) const;

  /// In time order.
  const std::vector<BanditRow> simulated_rows;
  /// In the order of the file.
  std::vector<BanditRow> rows;
  /// By default subject, block, trial, choice (1 or 2) and reward.
  std::map<std::string, CellFormat> columns;
  bool reverses_columns = false;
};

/// The model of compute_nll() with its default values, and the same model with free parameters.
inline const std::string given_q = "type: q_learning, reset: block, parameters: {alpha: 0.3, beta: 3}";
inline const std::string fitted_q = "type: q_learning, reset: block";

}  // namespace deltabold::test
