#include "tests/end_to_end/report/studies.hpp"

#include <fmt/core.h>

#include "deltabold/core/random.hpp"
#include "deltabold/io/distance.hpp"
#include "deltabold/io/nifti.hpp"

namespace deltabold::test {

std::string write_map_study(const Workspace& workspace) {
  const io::Grid grid{{21, 19, 13}, {{{-3, 0, 0, 30}, {0, 3, 0, -27}, {0, 0, 3, -18}}}};
  std::string participants = "participant_id group score age\n";
  for (int subject = 1; subject <= 8; ++subject) {
    std::vector<float> values(grid.size());
    Random(1, "map", subject).fill_normal(values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (io::compute_distance(grid.get_centre(i), {-18, 12, 6}) <= 6)
        values[i] += 12 + 0.3F * float(subject);
      if (io::compute_distance(grid.get_centre(i), {15, -9, 0}) <= 5) values[i] -= 4;
    }
    io::write_image(workspace / fmt::format("sub-{}.nii", subject), grid, values);
    participants += fmt::format("{} {} {} {}\n", subject, subject % 2 == 0 ? "<i>a" : "b",
                                subject + subject % 3, subject * 5 % 7);
  }
  workspace.write_table("participants.tsv", participants);
  return R"(
dataset: {participants: participants.tsv}
designs: {d: {maps: {a: 'sub-{subject}.nii'}}}
rois:
  <b>x</b>: {sphere: [-18, 12, 6], radius: 6}
  =1+y: {sphere: [15, -9, 0], radius: 5}
  NA: {sphere: [90, 0, 0], radius: 3}
correlations:
  plain: {effect: d.a, with: score}
  partial: {effect: d.a, with: score, adjust: [age], rois: [<b>x</b>]}
)";
}

std::string write_bandit_study(const Workspace& workspace, int per_group, bool bold) {
  const std::string agents =
      fmt::format("{{count: {}, type: counterfactual_q, parameters: {{beta: 5}}}}", per_group);
  const char* images =
      "bold: {voxel_mm: 12, responses: {r: {onset: outcome_onset, value: reward, radius: 16, size: 3}}}";
  run_expecting_success(
      {"simulate",
       workspace.write_file(
           "simulation.yaml",
           fmt::format(
               "output: bids\ntask: {{name: bandit, runs: 2, trials: 20}}\nagents: {{a: {0}, b: {0}}}\n{1}\n",
               agents, bold ? images : ""))});
  return R"(
trials: {reward_chosen: reward, reward_unchosen: foregone}
models:
  q: {type: counterfactual_q, parameters: {q0_1: 0.5, q0_2: 0.5}}
  slow: {type: counterfactual_q, method: ml, parameters: {alpha: 0.01, alpha_unchosen: 0, q0_1: 0.5, q0_2: 0.5}}
)";
}

}  // namespace deltabold::test
