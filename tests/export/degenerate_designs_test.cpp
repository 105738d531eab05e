#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/design/estimability.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/linear_algebra.hpp"
#include "tests/export/package_rules.hpp"
#include "tests/support/designs.hpp"

namespace deltabold::test {
namespace {

using design::Hrf;
using design::ParticipantDesign;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::uint64_t design_count = 100;

/// The events a, with the modulators x and y, rare and b.
std::vector<design::Condition> draw_conditions(Random& random, double seconds, bool is_degenerate) {
  const bool lacks_rare = is_degenerate && random.chance(0.6),
             is_dependent = is_degenerate && random.chance(0.3);
  const bool has_mixed_durations = random.chance(0.25), has_varying_durations = random.chance(0.25);
  const double x_scale = !is_degenerate || random.chance(0.5) ? 1 : random.chance(0.5) ? 0 : 1e-6;
  const double b_duration = random.chance(0.3) ? 9 : 1, margin = random.chance(0.3) ? -8 : 4;
  std::vector<design::Condition> conditions{{"a", {}, {}, {{"x"}, {"y"}}}, {"rare"}, {"b"}};
  const int count = int(seconds / 4.5);
  for (int i = 0; i < count; ++i) {
    design::Condition& condition = conditions[i % 2 == 0 ? 0 : i % 6 == 3 && !lacks_rare ? 1 : 2];
    condition.onsets.push_back(
        std::round(100 * (margin + (seconds - 2 * margin) * (i + random.draw_uniform()) / count)) / 100);
    const double a_duration = has_mixed_durations     ? i % 3 * 0.5
                              : has_varying_durations ? 0.3 + 1.5 * random.draw_uniform()
                                                      : 0;
    condition.durations.push_back(condition.name == "a"   ? a_duration
                                  : condition.name == "b" ? b_duration
                                                          : 0);
    if (condition.name != "a") continue;
    const double x = x_scale * random.draw_normal(0, 1);
    condition.modulators[0].values.push_back(x);
    condition.modulators[1].values.push_back(is_dependent ? 2 * x : random.draw_normal(0, 1));
  }
  for (design::Modulator& modulator : conditions[0].modulators) design::centre_values(modulator.values);
  return conditions;
}

/// In every fifth design the first run is awkward too, so that some contrasts have no run at all.
ParticipantDesign draw_design(std::uint64_t seed) {
  Random random(seed, "awkward design");
  constexpr std::array responses{
      Hrf::canonical, Hrf::canonical, Hrf::canonical, Hrf::canonical_time, Hrf::canonical_time_dispersion,
      Hrf::glover,    Hrf::fir};
  const double tr = std::array{1.37, 2.0, 3.0}[seed % 3],
               start_time = tr * std::array{0.0, 0.3, 0.5}[seed / 3 % 3];
  const design::Convolution convolution{{responses[seed % responses.size()], 3, tr}, seed % 4 == 0 ? 16 : 0};
  const std::size_t dummy_volumes = random.chance(0.4) ? 3 : 0;
  const bool is_orthogonalised = random.chance(0.3);
  std::vector<design::RunDesign> runs;
  for (const int index : {1, 2}) {
    const design::Sampling sampling{tr, std::size_t(55 + 10 * random.draw_uniform()), start_time};
    std::vector<design::Condition> conditions =
        draw_conditions(random, double(sampling.scan_count) * tr, index == 2 || seed % 5 == 0);
    conditions[0].orthogonalise = is_orthogonalised;
    design::RunNuisance& nuisance =
        runs.emplace_back(make_run("sub-01_run-" + std::to_string(index), sampling, conditions, convolution,
                                   dummy_volumes))
            .nuisance;
    nuisance.confounds =
        MatrixXd::NullaryExpr(nuisance.confounds.rows(), 1, [&] { return random.draw_normal(0, 1); });
    nuisance.names = {"csf"};
    const double censored_fraction = index == 2 && random.chance(0.1) ? 0.85 : random.chance(0.4) ? 0.05 : 0;
    for (Index row = 0; row < nuisance.confounds.rows(); ++row) {
      if (random.draw_uniform() >= censored_fraction) continue;
      nuisance.censored.push_back(row);
      nuisance.censored_names.push_back("censored_" + std::to_string(row));
    }
  }
  ParticipantDesign design = make_design(runs, convolution);
  const auto add_contrast = [&](const char* name, const MatrixXd& weights) {
    MatrixXd on_columns = MatrixXd::Zero(weights.rows(), std::ssize(design.columns));
    on_columns(Eigen::all, Eigen::seqN(0, weights.cols(), on_columns.cols() / weights.cols())) = weights;
    design.contrasts.push_back({name, weights.rows() > 1, on_columns});
  };
  add_contrast("sum", MatrixXd{{0, 1, 2, 0, 0}});
  add_contrast("any", MatrixXd{{1, 0, 0, 0, 0}, {0, 0, 0, 1, 0}});
  add_contrast("pairs", MatrixXd{{1, 0, 0, 0, -1}, {0, 0, 0, -1, 1}, {1, 0, 0, -1, 0}});
  add_contrast("difference", MatrixXd{{1, 0, 0, 0, -1}});
  design::resolve_estimability(design);
  return design;
}

struct Fit {
  /// Of each regressor that the package builds, relative to the design's.
  std::vector<double> sizes;
  /// The package's betas for noiseless data, in which the design's column j has the beta j + 1. Each
  /// regressor is given the design's shape and size first, so that these depend only on which columns the
  /// package has.
  VectorXd betas;
};

/// Also expects each regressor to correlate with the design's.
Fit fit_model(const ParticipantDesign& design, const PackageModel& model) {
  Fit fit;
  const Index count = std::ssize(model.columns);
  MatrixXd matrix = MatrixXd::Zero(model.columns[0].values.size(), count + std::ssize(model.runs));
  for (Index column = 0; column < count; ++column) matrix.col(column) = model.columns[column].values;
  VectorXd data = VectorXd::Zero(matrix.rows());
  Index end = 0;
  for (Index index = 0; index < std::ssize(model.runs); ++index) {
    const design::RunDesign& run = design.runs[model.runs[index]];
    matrix.col(count + index).segment(end, Index(run.sampling.scan_count)).setOnes();
    end += Index(run.sampling.scan_count);
    const Index row_count = run.matrix.rows(), first = end - row_count;
    data.segment(first, row_count) = stats::compute_product(
        run.matrix, VectorXd::LinSpaced(run.matrix.cols(), 1, double(run.matrix.cols())));
    for (Index column = 0; column < count; ++column) {
      const auto name = std::ranges::find(design.columns, model.columns[column].name);
      auto actual = matrix.col(column).segment(first, row_count);
      if (name == design.columns.end() || actual.isZero(0)) continue;
      const auto expected = run.matrix.col(name - design.columns.begin());
      const std::span<const double> actual_values(actual.data(), row_count),
          expected_values(expected.data(), row_count);
      EXPECT_GT(stats::compute_pearson(actual_values, expected_values).r, 0.995)
          << *name << " in " << run.stem;
      fit.sizes.push_back(stats::summarise_values(actual_values).sd /
                          stats::summarise_values(expected_values).sd);
      actual = expected;
    }
  }
  const stats::SingularValues svd = stats::compute_singular_values(matrix, 1e-9);
  fit.betas = stats::compute_product(svd.right,
                                     stats::compute_cross_product(svd.left, data).cwiseQuotient(svd.values))
                  .topRows(count);
  return fit;
}

/// Expects that the weights give the contrast's value for the betas of Fit.
void expect_rows(const MatrixXd& actual, const Fit& fit, const MatrixXd& expected, const std::string& name) {
  ASSERT_EQ(actual.rows(), expected.rows()) << name;
  const VectorXd true_betas = VectorXd::LinSpaced(expected.cols(), 1, double(expected.cols()));
  // Columns count as dependent within 1e-5 of their norm, and the standard error may be 100 times the usual.
  for (Index row = 0; row < actual.rows(); ++row)
    EXPECT_NEAR(actual.row(row).dot(fit.betas.head(actual.cols())), expected.row(row).dot(true_betas), 1e-3)
        << name;
}

/// Calls `check_contrasts` on each model that the package builds from each design's export.
void check_package(
    exports::Files (*make_files)(const ParticipantDesign&, const exports::Settings&),
    std::vector<PackageModel> (*build_models)(const ParticipantDesign&, const exports::Files&),
    const std::function<void(const ParticipantDesign&, const PackageModel&, const Fit&)>& check_contrasts) {
  for (std::uint64_t seed = 0; seed < design_count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const ParticipantDesign design = draw_design(seed);
    std::vector<double> sizes;
    std::vector<std::size_t> runs;
    for (const PackageModel& model :
         build_models(design, make_files(design, {.stem = "sub-01", .high_pass = 128}))) {
      const Fit fit = fit_model(design, model);
      check_contrasts(design, model, fit);
      sizes.insert(sizes.end(), fit.sizes.begin(), fit.sizes.end());
      runs.insert(runs.end(), model.runs.begin(), model.runs.end());
    }
    ASSERT_EQ(runs, design.get_used_runs());
    EXPECT_LT(std::ranges::max(sizes) / std::ranges::min(sizes), 1.02);
  }
}

/// For packages that find a contrast by its name, and so get only the estimable ones.
void check_named_contrasts(const ParticipantDesign& design, const PackageModel& model, const Fit& fit) {
  std::size_t index = 0;
  for (const design::Contrast& contrast : design.contrasts) {
    if (contrast.is_estimable())
      expect_rows(model.contrasts.at(index++).second, fit, contrast.weights(contrast.tested_rows, Eigen::all),
                  contrast.name);
  }
  EXPECT_EQ(index, model.contrasts.size());
}

TEST(DegenerateDesigns, CoverEveryCauseOfInestimability) {
  std::set<design::Estimability> causes;
  int without_maps = 0;
  for (std::uint64_t seed = 0; seed < design_count; ++seed) {
    const ParticipantDesign design = draw_design(seed);
    causes.insert(design.runs[1].estimability.begin(), design.runs[1].estimability.end());
    without_maps +=
        design.contrasts.back().is_estimable() && !design.contrasts.end()[-2].is_estimable() ? 1 : 0;
  }
  using enum design::Estimability;
  EXPECT_THAT(causes, testing::IsSupersetOf({estimable, absent, confounded, insufficient_df}));
  EXPECT_GT(without_maps, 2);
}

TEST(DegenerateDesigns, SpmBuildsDesignAndKeepsContrastNumbers) {
  check_package(exports::make_spm_files, build_spm_models,
                [](const ParticipantDesign& design, const PackageModel& model, const Fit& fit) {
                  ASSERT_EQ(model.contrasts.size(), design.contrasts.size());
                  for (std::size_t index = 0; index < design.contrasts.size(); ++index) {
                    const design::Contrast& contrast = design.contrasts[index];
                    const auto& [name, weights] = model.contrasts[index];
                    EXPECT_EQ(name, contrast.name + (contrast.is_estimable() ? "" : " (not estimable)"));
                    if (contrast.is_estimable())
                      expect_rows(weights, fit, contrast.weights(contrast.tested_rows, Eigen::all), name);
                  }
                });
}

TEST(DegenerateDesigns, FeatBuildsDesignAndKeepsContrastNumbers) {
  check_package(exports::make_fsl_files, build_feat_models,
                [](const ParticipantDesign& design, const PackageModel& model, const Fit& fit) {
                  std::size_t index = 0;
                  for (const design::Contrast& contrast : design.contrasts) {
                    for (Index row = 0; row < contrast.weights.rows(); ++row) {
                      const auto& [name, weights] = model.contrasts.at(index++);
                      EXPECT_NE(weights.isZero(0), contrast.is_estimable(model.runs[0], row)) << name;
                      if (!weights.isZero(0)) expect_rows(weights, fit, contrast.weights.row(row), name);
                    }
                  }
                  EXPECT_EQ(index, model.contrasts.size());
                });
}

TEST(DegenerateDesigns, AfniBuildsDesign) {
  check_package(exports::make_afni_files, build_afni_models, check_named_contrasts);
}

TEST(DegenerateDesigns, NilearnBuildsDesign) {
  check_package(exports::make_nilearn_files, build_nilearn_models, check_named_contrasts);
}

}  // namespace
}  // namespace deltabold::test
