#pragma once

#include <map>

#include "tests/support/workspace.hpp"

namespace deltabold::test {

/// What the striata of a simulated study follow.
inline constexpr const char* policy_signal = "reward - true_kappa * foregone";
inline constexpr const char* q_errors = "q.pe_chosen - q.pe_unchosen";

struct SimulationOptions {
  std::string signal = policy_signal;
  int participant_count = 8;
  int runs = 3;
  std::string kappa = "uniform(0.05, 0.95)";
  double noise = 1.5;
  /// Further top-level keys.
  std::string more;
};

/// A small simulated study of policy-gradient agents, with the designs `policy`, `errors` and `plain`,
/// models whose parameters are given, and the ROIs `striatum` and `elsewhere`.
class BanditStudy : public Workspace {
 public:
  explicit BanditStudy(const SimulationOptions& options = {});

  /// Its config. `extra_keys` goes on within `rois` if it is indented.
  static std::string make_config(const std::string& extra_keys, const std::string& first_level = "");
  std::string run_analysis(const std::string& extra_keys, const std::string& first_level = "") const;
  /// Damages every BOLD image, but leaves what tells whether it has changed.
  void corrupt_images() const;
};

using Row = std::map<std::string, std::string>;

/// The numbers in that column, of the rows that have all the cells of `where`.
std::vector<double> select_numbers(const io::Table& table, const std::string& column, const Row& where = {});
/// Throws unless there is just one.
double select_number(const io::Table& table, const std::string& column, const Row& where);

}  // namespace deltabold::test
