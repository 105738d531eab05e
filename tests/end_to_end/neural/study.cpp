#include "tests/end_to_end/neural/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace deltabold::test {

namespace fs = std::filesystem;

BanditStudy::BanditStudy(const SimulationOptions& options) {
  constexpr const char* simulation = R"yaml(
output: bids
task: {{name: bandit, runs: {}, trials: 40}}
agents:
  people:
    count: {}
    type: policy_gradient
    parameters: {{eta: 0.6, alpha: 10, kappa: "{}", w0: 0}}
bold:
  voxel_mm: 12
  noise: {}
  trials: {{choice: choice, reward_chosen: reward, reward_unchosen: foregone}}
  models:
    q: {{type: counterfactual_q, parameters: {{alpha: 0.4, alpha_unchosen: 0.4, beta: 3, q0_1: 0.5, q0_2: 0.5}}}}
  responses:
    striatum: {{onset: outcome_onset, value: {}, radius: 15, size: 1, variation: 0}}
)yaml";
  run_expecting_success(
      {"simulate",
       write_file("simulation.yaml", fmt::format(simulation, options.runs, options.participant_count,
                                                 options.kappa, options.noise, options.signal) +
                                         options.more)});
}

std::string BanditStudy::make_config(const std::string& extra_keys, const std::string& first_level) {
  constexpr const char* study = R"(
dataset: {{bids: bids, preprocessed: bids/derivatives/fmriprep}}
trials: {{choice: choice, reward_chosen: reward, reward_unchosen: foregone}}
models:
  q: {{type: counterfactual_q, parameters: {{alpha: 0.4, alpha_unchosen: 0.4, beta: 3, q0_1: 0.5, q0_2: 0.5}}}}
  pg: {{type: policy_gradient, parameters: {{eta: 0.6, alpha: 10, kappa: true_kappa, w0: 0}}}}
designs:
  policy: {{events: {{outcome: {{onset: outcome_onset, modulators: {{delta: reward - pg.kappa * foregone}}}}}}}}
  errors: {{events: {{outcome: {{onset: outcome_onset, modulators: {{c: q.pe_chosen, u: q.pe_unchosen}}}}}}}}
  plain: {{events: {{cue: {{duration: 0}}, outcome: {{onset: outcome_onset}}}}}}
first_level: {{{}}}
group: {{permutations: 0, threshold: {{correction: none}}}}
rois:
  striatum: {{sphere: [12, 10, -6], radius: 15}}
  elsewhere: {{sphere: [30, -60, 30], radius: 20}}
{}
)";
  return fmt::format(study, first_level, extra_keys);
}

std::string BanditStudy::run_analysis(const std::string& extra_keys, const std::string& first_level) const {
  return run_command(make_config(extra_keys, first_level), "group");
}

void BanditStudy::corrupt_images() const {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*this / "bids")) {
    const fs::path& file = entry.path();
    if (!file.string().ends_with("_bold.nii.gz")) continue;
    const fs::file_time_type changed = fs::last_write_time(file);
    std::fstream(file).seekp(static_cast<std::streamoff>(fs::file_size(file) / 2)) << "spoilt";
    fs::last_write_time(file, changed);
  }
}

std::vector<double> select_numbers(const io::Table& table, const std::string& column, const Row& where) {
  const std::vector<double> all = table.get_numbers(column);
  std::vector<double> kept;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (std::ranges::all_of(
            where, [&](const auto& cell) { return table.get_cells(cell.first)[row] == cell.second; }))
      kept.push_back(all[row]);
  }
  return kept;
}

double select_number(const io::Table& table, const std::string& column, const Row& where) {
  const std::vector<double> actual = select_numbers(table, column, where);
  if (actual.size() != 1) throw std::runtime_error(fmt::format("{} rows give {}", actual.size(), column));
  return actual[0];
}

}  // namespace deltabold::test
