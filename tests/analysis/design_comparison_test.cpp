#include "deltabold/analysis/neural/design_comparison.hpp"

#include <gmock/gmock.h>

#include "deltabold/analysis/neural/evidence_maps.hpp"
#include "deltabold/analysis/neural/likelihood_maps.hpp"
#include "deltabold/glm/tile_solver.hpp"
#include "tests/analysis/neural_inputs.hpp"

namespace deltabold::test::neural {
namespace {

using testing::ElementsAre;
using testing::IsNan;

const analysis::DesignComparisonSpec spec{"signals", {"other", "generating"}, config_location};

std::vector<design::ParticipantDesign> build_candidates(std::size_t subject) {
  return {make_modulated_design("x", draw_modulator("x", subject)),
          make_modulated_design("y", draw_modulator("y", subject))};
}

/// 3 times the modulator of the second candidate.
Eigen::VectorXd make_signal(std::size_t subject) {
  return 3 * build_candidates(subject)[1].runs[0].matrix.col(1);
}

TEST(DesignComparison, SelectsGeneratingDesignAndOmitsEmptyRoi) {
  const analysis::NeuralSample sample = make_sample(10);
  Diagnostics diagnostics;
  const auto result = analysis::compare_designs(spec, sample, build_candidates,
                                                make_series(sample, 1, make_signal), diagnostics);
  ASSERT_EQ(result.selection.size(), 4U);
  const analysis::DesignSelectionRow& winner = result.selection[1];
  EXPECT_EQ(winner.design, "generating");
  EXPECT_EQ(winner.win_count, 10U);
  // The Dirichlet posterior, with a prior count of 1 for each design and 10 certain assignments.
  EXPECT_NEAR(winner.frequency, 11.0 / 12, 1e-3);
  EXPECT_NEAR(winner.exceedance, 1 - std::pow(0.5, 11), 1e-3);
  EXPECT_TRUE(winner.is_predictive);
  EXPECT_EQ(result.selection[0].win_count, 0U);
  EXPECT_EQ(result.selection[3].n, 0U);
  ASSERT_EQ(result.values.size(), 40U);
  EXPECT_EQ(result.values.front().method, "group_prior");
  EXPECT_THAT(result.values.back().log_evidence, IsNan());
  EXPECT_THAT(list_warning_kinds(diagnostics), ElementsAre("roi_coverage"));
}

TEST(DesignComparison, RejectsJointDesignWithoutResidualDf) {
  std::vector<design::ParticipantDesign> designs = build_candidates(0);
  design::RunNuisance& nuisance = designs[0].runs[0].nuisance;
  nuisance.cosines.resize(scan_count, 0);
  // The constant, the event and the two modulators have rank 4.
  for (std::size_t scan = 0; scan < scan_count; ++scan) {
    if (scan % 33 != 6) nuisance.censored.push_back(scan);
  }
  ASSERT_EQ(nuisance.censored.size(), scan_count - 5);
  EXPECT_NO_THROW(analysis::check_joint_design(spec, designs));
  nuisance.censored.insert(nuisance.censored.begin() + 6, 6);
  expect_error([&] { analysis::check_joint_design(spec, designs); }, "insufficient_df", config_location);
}

TEST(DesignComparison, SumsSessionsAndOmitsThoseWithoutEvidence) {
  const double missing = not_available;
  const std::vector<Eigen::MatrixXd> evidence{
      Eigen::VectorXd{{1, 2, 5, missing, missing, 1, missing, missing}},
      Eigen::VectorXd{{3, 4, 6, missing, 2, 1, missing, missing}}};
  EXPECT_THAT(analysis::sum_session_evidence(make_sample(4, 2).participants, evidence, 0),
              ElementsAre(ElementsAre(3, 7), ElementsAre(5, 6), ElementsAre(IsNan(), 3),
                          ElementsAre(IsNan(), IsNan())));
}

TEST(EvidenceMaps, LikelihoodPeaksAtSimulatedBetaWithinFittedMask) {
  const std::vector<design::ParticipantDesign> designs = build_candidates(0);
  const io::Grid grid{{3, 1, 1}};
  const analysis::ImagePass pass{{grid, {0, 2}}, {grid, {2}}};
  const Eigen::MatrixXd series = make_series(make_sample(1), 0.01, make_signal).read_series(0, 0);
  const glm::PreparedRun data{glm::to_tiles(series.col(0) * Eigen::RowVector2d(-1, 1)),
                              {1, 1},
                              {std::vector<std::uint8_t>(scan_count, 1), designs[0].runs[0].nuisance.cosines,
                               Eigen::MatrixXd(scan_count, 0)},
                              2};
  std::vector<std::vector<float>> terms;
  analysis::LikelihoodMapper mapper({"sub-1", true}, analysis::CandidateDesigns(designs),
                                    [&](std::size_t design, const analysis::LikelihoodMaps& maps) {
                                      EXPECT_THAT(maps.column_names, ElementsAre(design == 0 ? "x" : "y"));
                                      for (std::size_t term = 0; design == 1 && term < maps.term_count;
                                           ++term)
                                        terms.push_back(maps.make_volume(term));
                                    });
  mapper.add_run(0, data, pass);
  mapper.finish_pass(pass);
  ASSERT_EQ(terms.size(), 3U);
  EXPECT_THAT(terms[0], ElementsAre(IsNan(), IsNan(), 0));
  // A quadratic log likelihood has its maximum at the gradient divided by the information.
  EXPECT_NEAR(terms[1][2] / terms[2][2], 3, 0.01);
}

TEST(EvidenceMaps, DoNotDependOnBatchSize) {
  const analysis::NeuralSample sample = make_sample(4);
  const auto read_terms = [](std::size_t subject, std::span<const std::uint32_t> voxels) {
    Eigen::MatrixXf terms(3, voxels.size());
    for (std::size_t i = 0; i < voxels.size(); ++i)
      terms.col(Eigen::Index(i)) << 0, float(10 * voxels[i] + subject), 10;
    return terms;
  };
  const analysis::LikelihoodSource source{[](std::size_t) { return std::vector<std::string>{"x"}; },
                                          read_terms};
  const std::vector<std::uint32_t> voxels{1, 4, 9};
  const Eigen::MatrixXf evidence = analysis::compute_evidence_maps(sample, voxels, source, 1'000'000);
  EXPECT_EQ(evidence, analysis::compute_evidence_maps(sample, voxels, source, 0));
  // A marginal likelihood is at most the maximum likelihood, which is gradient^2 / (2 information).
  EXPECT_LT(evidence(0, 2), 90.0 * 90 / 20);
  EXPECT_GT(evidence(0, 2), 90.0 * 90 / 20 - 5);
}

TEST(EvidenceMaps, LabelOnlyCoveredVoxelsWithPredictiveLeader) {
  const float missing = not_available;
  // The voxels: the second design predicts; neither predicts; 3 of 4 participants have data.
  const std::vector<Eigen::MatrixXf> evidence{
      Eigen::MatrixXf{{0, -9, 0}, {1, -9, 1}, {-1, -8, 2}, {0, -8, missing}},
      Eigen::MatrixXf{{30, -1, 30}, {31, -2, 31}, {32, -1, 32}, {33, -2, missing}}};
  const auto maps = analysis::select_designs_by_voxel(evidence, make_sample(4).participants, 0.8)
                        .value_or(analysis::DesignSelectionMaps{});
  ASSERT_THAT(maps.best_labels, ElementsAre(2, 0, 0));
  EXPECT_THAT(maps.designs[1].mean_evidence, ElementsAre(31.5, -1.5, IsNan()));
  EXPECT_THAT(maps.designs[1].frequency, ElementsAre(testing::FloatNear(5.0F / 6, 1e-3F), IsNan(), IsNan()));
  EXPECT_FALSE(analysis::select_designs_by_voxel(evidence, make_sample(2).participants, 0.8));
}

TEST(EvidenceMaps, DecisiveVoxelsExceedThreshold) {
  const std::vector<analysis::DesignStatisticMaps> maps{{{2, 9, 0, 9}, {}, {0.99F, 0.9F, 0, 0.99F}},
                                                        {{0, 0, 3, 0}, {}, {0, 0.1F, 0.96F, 0}}};
  const auto decisive =
      analysis::find_decisive_voxels({1, 1, 2, 0}, 2, [&](std::size_t design) { return maps[design]; });
  EXPECT_THAT(decisive.labels, ElementsAre(1, 0, 2, 0));
  EXPECT_THAT(decisive.voxel_counts, ElementsAre(1, 1));
  EXPECT_EQ(decisive.peak_voxel, 2U);
}

}  // namespace
}  // namespace deltabold::test::neural
