#pragma once

#include <functional>
#include <string>
#include <vector>

#include "deltabold/analysis/first_level/run_consumer.hpp"
#include "deltabold/analysis/neural/candidate_designs.hpp"

namespace deltabold::analysis {

struct LikelihoodMapSpec {
  std::string participant_id;
  bool has_white_noise = false;
  /// The smoothing that has been applied to the images.
  double smoothing_mm = 0;
};

/// One design's packed likelihood, as a volume for each term; see glm::count_likelihood_terms().
struct LikelihoodMaps {
  io::Grid grid;
  /// Of the design's specific columns.
  std::vector<std::string> column_names;
  std::size_t term_count = 0;
  /// NaN outside the fitted mask. Valid only during the call of the sink.
  std::function<std::vector<float>(std::size_t term)> make_volume;
};

/// Computes each candidate design's likelihood in every voxel, during the pass over a subject's images.
class LikelihoodMapper : public RunConsumer {
 public:
  using Sink = std::function<void(std::size_t design, const LikelihoodMaps& maps)>;

  LikelihoodMapper(LikelihoodMapSpec spec, CandidateDesigns candidates, Sink write_maps);

  void add_run(std::size_t run, const glm::PreparedRun& data, const ImagePass& pass) override;
  void finish_pass(const ImagePass& pass) override;

 private:
  LikelihoodMapSpec spec_;
  CandidateDesigns candidates_;
  Sink write_maps_;
};

}  // namespace deltabold::analysis
