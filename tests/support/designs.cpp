#include "tests/support/designs.hpp"

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::test {

using Eigen::Index;
using Eigen::MatrixXd;

design::RunDesign make_run(const std::string& stem, const design::Sampling& sampling,
                           const std::vector<design::Condition>& conditions,
                           const design::Convolution& convolution, std::size_t dummy_volumes) {
  const std::size_t row_count = sampling.scan_count - dummy_volumes;
  design::RunDesign run{.stem = stem, .sampling = sampling, .conditions = conditions};
  run.nuisance = {.dummy_volumes = dummy_volumes,
                  .confounds = MatrixXd(row_count, 0),
                  .cosines = design::make_high_pass_cosines(row_count, sampling.tr, 128)};
  std::vector<MatrixXd> blocks;
  blocks.reserve(conditions.size());
  for (const design::Condition& condition : conditions)
    blocks.emplace_back(
        design::build_regressors(condition, sampling, convolution).bottomRows(Index(row_count)));
  run.raw_matrix = run.matrix = stats::concatenate_columns(blocks);
  return run;
}

design::ParticipantDesign make_design(const std::vector<design::RunDesign>& runs,
                                      const design::Convolution& convolution) {
  design::ParticipantDesign design{.name = "d", .convolution = convolution, .runs = runs};
  const auto add_columns = [&](const std::string& name) {
    for (const std::string& suffix : convolution.basis.get_suffixes())
      design.columns.push_back(name + suffix);
  };
  for (const design::Condition& condition : runs[0].conditions) {
    add_columns(condition.name);
    for (const design::Modulator& modulator : condition.modulators) add_columns(modulator.name);
  }
  const Index count = std::ssize(design.columns);
  for (Index column = 0; column < count; ++column)
    design.contrasts.push_back({design.columns[column], false, Eigen::RowVectorXd::Unit(count, column)});
  return design;
}

}  // namespace deltabold::test
