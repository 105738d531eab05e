#include "deltabold/analysis/neural/likelihood_maps.hpp"

#include <algorithm>
#include <utility>

namespace deltabold::analysis {

LikelihoodMapper::LikelihoodMapper(LikelihoodMapSpec spec, CandidateDesigns candidates, Sink write_maps)
    : spec_(std::move(spec)), candidates_(std::move(candidates)), write_maps_(std::move(write_maps)) {}

void LikelihoodMapper::add_run(std::size_t run, const glm::PreparedRun& data, const ImagePass& pass) {
  const glm::Noise noise = spec_.has_white_noise
                               ? glm::Noise()
                               : glm::estimate_voxelwise_noise(data, candidates_.make_joint_design(run),
                                                               pass.read_mask, spec_.smoothing_mm);
  candidates_.add_run(run, data, noise);
}

void LikelihoodMapper::finish_pass(const ImagePass& pass) {
  const std::vector<std::uint32_t> positions = pass.read_mask.find_positions(pass.fitted_mask);
  const std::vector<glm::SessionLikelihood> likelihoods =
      candidates_.compute_likelihoods(spec_.participant_id);
  for (std::size_t design = 0; design < likelihoods.size(); ++design) {
    const Eigen::MatrixXf& terms = likelihoods[design].terms;
    const auto make_volume = [&](std::size_t term) {
      std::vector<float> values(positions.size());
      std::ranges::transform(positions, values.begin(),
                             [&](std::uint32_t position) { return terms(Eigen::Index(term), position); });
      return pass.fitted_mask.scatter_values(values);
    };
    write_maps_(design,
                {pass.fitted_mask.grid, likelihoods[design].columns, std::size_t(terms.rows()), make_volume});
  }
}

}  // namespace deltabold::analysis
