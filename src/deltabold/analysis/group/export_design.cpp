#include "deltabold/analysis/group/export_design.hpp"

#include <algorithm>

#include "deltabold/analysis/group/model.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::analysis {

exports::GroupDesign make_export_design(const GroupSpec& spec, const Cohort& cohort) {
  const inference::Model model = make_group_model(spec, cohort);
  const inference::Options& options = spec.threshold.options;
  exports::GroupDesign design{
      .matrix = Eigen::MatrixXd(model.get_subject_count(), model.columns.size()),
      .tested_count = Eigen::Index(model.tested_count),
      .permutations = options.permutations > 0 ? options.permutations : inference::Options().permutations,
      .has_cluster_mass = options.correction == inference::Correction::cluster_mass,
      .has_tfce = options.tfce};
  for (const inference::Regressor& column : model.columns) {
    std::ranges::copy(column.values, design.matrix.col(std::ssize(design.column_names)).data());
    design.column_names.push_back(column.name);
  }
  if (model.group_count > 1 && model.variance != inference::Variance::equal)
    design.variance_groups = model.groups;
  const auto df = double(model.get_subject_count() - model.columns.size());
  design.cluster_threshold = model.tested_count == 1
                                 ? stats::compute_t_critical(options.height, df)
                                 : stats::compute_f_critical(options.height, double(model.tested_count), df);
  return design;
}

}  // namespace deltabold::analysis
