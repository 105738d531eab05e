#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "deltabold/glm/contrast.hpp"
#include "deltabold/io/table.hpp"
#include "deltabold/stats/linear_algebra.hpp"
#include "tests/support/files.hpp"

namespace deltabold::glm {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

PreparedRun prepare_as_spm(const std::filesystem::path& bold, const space::Mask& mask,
                           const MatrixXd& confounds, double tr) {
  const auto scans = static_cast<Index>(io::read_header(bold).volume_count);
  MatrixXd cosines(scans, static_cast<Index>(2 * scans * tr / 128));
  for (Index scan = 0; scan < scans; ++scan) {
    for (Index k = 0; k < cosines.cols(); ++k)
      cosines(scan, k) = std::cos(M_PI * (scan + 0.5) * (k + 1.0) / scans);
  }
  io::VolumeReader reader({bold});
  return prepare_run(read_run(reader, scans, mask, {.globals = true}),
                     {std::vector<std::uint8_t>(scans, 1), cosines, confounds}, tr,
                     {.scaling = Scaling::global, .implicit_mask = true, .remove_nuisance = false});
}

MatrixXd to_matrix(const io::Table& table) {
  MatrixXd matrix(table.get_row_count(), table.get_names().size());
  for (Index column = 0; column < matrix.cols(); ++column) {
    std::ranges::copy(table.get_numbers(table.get_names()[column]), matrix.col(column).data());
  }
  return matrix;
}

/// One of SPM's first-level cases, from SPM's own design matrix onward.
struct SpmCase {
  SpmCase(const std::string& name, double tr)
      : directory(test::get_reference_path("spm/first_level/" + name)) {
    const MatrixXd design = to_matrix(io::read_table(directory / "X.tsv"));
    mask = space::make_full_mask(io::read_header(directory / "run-1_bold.nii.gz").grid);
    if (exists(directory / "explicit_mask.nii.gz")) {
      mask = space::make_positive_mask(mask.grid, io::read_volume(directory / "explicit_mask.nii.gz").values);
    }
    for (Index run = 0, first = 0; first < design.rows(); ++run) {
      const auto bold = directory / ("run-" + std::to_string(run + 1) + "_bold.nii.gz");
      const auto scans = static_cast<Index>(io::read_header(bold).volume_count);
      const MatrixXd columns = design.block(first, 13 * run, scans, 13);
      regressors.emplace_back(columns.leftCols(7));
      runs.push_back(prepare_as_spm(bold, mask, columns.rightCols(6), tr));
      first += scans;
    }
  }

  std::filesystem::path directory;
  space::Mask mask;
  std::vector<MatrixXd> regressors;
  std::vector<PreparedRun> runs;
};

TEST(PooledNoise, PoolsSpmVoxelsAndReachesItsHyperparameters) {
  for (const auto& [name, tr] : {std::pair{"two_runs_int16", 2.0}, {"one_run_float32_masked", 1.37}}) {
    const SpmCase example(name, tr);
    for (const auto& [directory, kind] : {std::pair{"ar1", SpmNoise::ar1}, {"fast", SpmNoise::fast}}) {
      const auto spm = nlohmann::json::parse(std::ifstream(example.directory / directory / "results.json"));
      std::vector<const PreparedRun*> runs(example.runs.size());
      std::ranges::transform(example.runs, runs.begin(), [](const PreparedRun& run) { return &run; });
      const PooledNoise noise = estimate_pooled_noise(runs, example.regressors, kind);
      EXPECT_EQ(noise.voxel_count, spm["reml_pooled_voxels"]);
      ASSERT_EQ(noise.runs.size(), example.runs.size());
      for (std::size_t run = 0; run < noise.runs.size(); ++run) {
        const std::vector<double> expected = spm["runs"][run]["reml_hyperparameters"];
        const Eigen::VectorXd& actual = noise.runs[run].hyperparameters;
        // The data are held in single precision.
        const double tolerance = 1e-6 * actual.cwiseAbs().maxCoeff();
        EXPECT_THAT(std::vector(actual.begin(), actual.end()),
                    testing::Pointwise(testing::DoubleNear(tolerance), expected))
            << name << " " << directory;
      }
    }
  }
}

TEST(SharedNoise, Spm12WhiteningReproducesTMapOfRealData) {
  const auto directory = test::get_real_data_path("bold/moae");
  SKIP_WITHOUT(directory);
  const io::Image spm = io::read_volume(directory / "spm12/spmT_0001.nii.gz");
  const space::Mask mask =
      space::make_positive_mask(spm.grid, io::read_volume(directory / "spm12/mask.nii.gz").values);
  Noise noise{.whitening = to_matrix(io::read_matrix(directory / "spm12/whitening.tsv"))};
  noise.covariance = stats::invert_matrix(stats::compute_product(noise.whitening, noise.whitening));
  const RunFit fit = fit_run(
      prepare_as_spm(directory / "sub-01_task-auditory_space-MNI_desc-smoothed_bold.nii.gz", mask, {}, 7),
      to_matrix(io::read_table(directory / "spm12/design.tsv")).leftCols(1), noise);
  // Single precision, at a peak of 16.5.
  EXPECT_THAT(test_contrast({&fit, 1}, {MatrixXd{{1}}}, Statistic::t, Combine::one_model).value().statistic,
              testing::Pointwise(testing::FloatNear(1e-4F), mask.gather_values(spm.values)));
}

}  // namespace
}  // namespace deltabold::glm
