#include "deltabold/glm/group_evidence.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/glm/evidence.hpp"
#include "deltabold/inference/design_selection.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::glm {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// The likelihood of `columns` for each column of `data`, under white noise of variance 1.
SessionLikelihood make_session(int participant, const MatrixXd& columns, const MatrixXd& data) {
  SessionLikelihood session{std::to_string(participant),
                            {},
                            Eigen::MatrixXf::Zero(count_likelihood_terms(columns.cols()), data.cols())};
  const MatrixXd information = columns.transpose() * columns;
  session.terms.middleRows(1, columns.cols()) = (columns.transpose() * data).cast<float>();
  Index term = 1 + columns.cols();
  for (Index row = 0; row < columns.cols(); ++row) {
    session.columns.push_back(std::to_string(row));
    for (Index column = 0; column <= row; ++column)
      session.terms.row(term++).fill(float(information(row, column)));
  }
  return session;
}

MatrixXd draw_normal(Index row_count, Index column_count, Random& random) {
  return MatrixXd::NullaryExpr(row_count, column_count, [&] { return random.draw_normal(0, 1); });
}

/// One beta for each participant, with a standard error of 1.
std::vector<SessionLikelihood> make_sessions(const std::vector<double>& estimates) {
  std::vector<SessionLikelihood> sessions(estimates.size());
  for (std::size_t index = 0; index < estimates.size(); ++index)
    sessions[index] = make_session(int(index), MatrixXd{{1.0}}, MatrixXd{{estimates[index]}});
  return sessions;
}

TEST(GroupEvidence, IsNormalPredictiveDensityFromOtherParticipants) {
  // The others have mean 4 and variance 10, so the prediction has variance 10 * (1 + 1 / 5).
  const double expected = -std::log(12) / 2 - (7.0 - 4) * (7 - 4) / 24 + 7.0 * 7 / 2;
  std::vector<SessionLikelihood> sessions = make_sessions({7, 0, 2, 4, 6, 8});
  EXPECT_NEAR(compute_log_evidence(sessions)(0), expected, 1e-4);

  // Neither the participant's other session nor a session without data enters the prior.
  sessions.push_back(make_session(0, MatrixXd{{1.0}}, MatrixXd{{-30.0}}));
  sessions.push_back(make_session(9, MatrixXd{{1.0}}, MatrixXd{{NAN}}));
  const MatrixXd evidence = compute_log_evidence(sessions);
  EXPECT_NEAR(evidence(0), expected, 1e-4);
  EXPECT_TRUE(std::isnan(evidence(7)));
}

TEST(GroupEvidence, WithTwoParticipantsIsLikelihoodRatioMinusItsNullExpectation) {
  EXPECT_TRUE(compute_log_evidence(make_sessions({3, 1})).isApprox(Eigen::Vector2d(4, 0), 1e-9));
}

TEST(GroupEvidence, DependsOnlyOnSpanOfColumnsAndMatchesThemByName) {
  Random random(1, "span");
  const MatrixXd to_three{{1e4, 1, 0}, {0, 1, 0}}, to_five{{1, 0, 2, 0, 1}, {1, 1e-3, 0, 0, -1}};
  std::vector<SessionLikelihood> two, three, five, reordered;
  for (int participant = 0; participant < 10; ++participant) {
    const MatrixXd columns = random.draw_uniform(0.2, 0.6) * draw_normal(20, 2, random);
    const MatrixXd data = columns * draw_normal(2, 5, random) + draw_normal(20, 5, random);
    two.push_back(make_session(participant, columns, data));
    three.push_back(make_session(participant, columns * to_three, data));
    five.push_back(make_session(participant, columns * to_five, data));
    reordered.push_back(two.back());
    if (participant % 2 == 0) continue;
    reordered.back() = make_session(participant, columns.rowwise().reverse(), data);
    reordered.back().columns = {"1", "0"};
  }
  const MatrixXd expected = compute_log_evidence(two);
  for (const auto& sessions : {three, five, reordered})
    EXPECT_TRUE(compute_log_evidence(sessions).isApprox(expected, 1e-5));
}

struct SelectionCounts {
  int wrong = 0, clear = 0, clear_leads = 0, leads = 0;
};

/// Over 200 studies of 20 participants. The second beta is in units of its standard error.
SelectionCounts simulate_selection(double mean, double between_sd) {
  constexpr int study_count = 200, participant_count = 20;
  Random random(2, "selection");
  std::vector<SessionLikelihood> simple, complex;
  MatrixXd estimates(participant_count, study_count);
  for (int participant = 0; participant < participant_count; ++participant) {
    MatrixXd data = draw_normal(2, study_count, random);
    data.row(0).array() += 3 + 2 * draw_normal(1, study_count, random).array();
    data.row(1).array() += mean + between_sd * draw_normal(1, study_count, random).array();
    estimates.row(participant) = data.row(1);
    simple.push_back(make_session(participant, MatrixXd::Identity(2, 1), data));
    complex.push_back(make_session(participant, MatrixXd::Identity(2, 2), data));
  }
  const MatrixXd simple_evidence = compute_log_evidence(simple),
                 complex_evidence = compute_log_evidence(complex);
  const std::size_t simulated = mean == 0 && between_sd == 0 ? 0 : 1;
  SelectionCounts counts;
  for (int study = 0; study < study_count; ++study) {
    std::vector<std::vector<double>> evidence(participant_count);
    for (int participant = 0; participant < participant_count; ++participant)
      evidence[participant] = {simple_evidence(participant, study), complex_evidence(participant, study)};
    const learning::ModelSelection selection = inference::DesignEvidence(evidence, 2).select_designs();
    const stats::Summary summary =
        stats::summarise_values(std::span(estimates.col(study).data(), participant_count));
    const bool is_clear = summary.mean > 4 * summary.sem,
               leads = inference::find_leader(selection) == simulated;
    counts.wrong += int(selection.protected_exceedance[1 - simulated] >= 0.95);
    counts.leads += int(leads);
    counts.clear += int(is_clear);
    counts.clear_leads += int(is_clear && leads);
  }
  return counts;
}

TEST(GroupEvidence, FavoursNeitherSimpleNorComplexDesign) {
  const SelectionCounts absent = simulate_selection(0, 0), weak = simulate_selection(0.9, 0),
                        mixed_sign = simulate_selection(0, 2);
  for (const SelectionCounts& counts : {absent, weak, mixed_sign}) {
    EXPECT_LE(counts.wrong, 10);
    EXPECT_GT(counts.leads, 120);
  }
  EXPECT_GT(weak.clear, 50);
  EXPECT_EQ(weak.clear_leads, weak.clear);
}

TEST(SweepProfile, PeakIgnoresMissingValuesAndFlatProfiles) {
  EXPECT_EQ(inference::find_profile_peak(std::vector<double>{NAN, -3, -1, -2}), 2);
  EXPECT_FALSE(inference::find_profile_peak(std::vector<double>{NAN, -3, -3}));
  EXPECT_FALSE(inference::find_profile_peak(std::vector<double>{NAN, NAN}));
}

TEST(SweepProfile, MissingParticipantsDoNotMakeGroupPeak) {
  const auto points = inference::summarise_profiles({{99, 101, 100}, {NAN, 1, 0}, {NAN, NAN, NAN}}, 3);
  EXPECT_EQ(points[0].n, 1);
  EXPECT_DOUBLE_EQ(points[0].mean, 49);
  EXPECT_DOUBLE_EQ(points[1].mean, 51);
  EXPECT_DOUBLE_EQ(points[2].mean, 50);
}

}  // namespace
}  // namespace deltabold::glm
