#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "deltabold/analysis/design/design_builder.hpp"
#include "deltabold/core/error.hpp"

namespace deltabold::test {

/// Expects `action` to throw an InputError whose first diagnostic has that kind and location.
inline void expect_input_error(const std::function<void()>& action, const std::string& kind,
                               const SourceLocation& location) {
  try {
    action();
    ADD_FAILURE() << "expected an InputError of kind " << kind;
  } catch (const InputError& error) {
    EXPECT_EQ(error.get_errors().front().kind, kind);
    EXPECT_EQ(error.get_errors().front().location, location);
  }
}

/// A run with a TR of 2 s and neither confounds nor a high-pass filter.
inline analysis::DesignRun make_design_run(const std::string& stem, std::size_t scan_count,
                                           analysis::RowRange rows, std::size_t dummy_volumes = 0) {
  const Eigen::MatrixXd no_columns(scan_count - dummy_volumes, 0);
  return {.stem = stem,
          .sampling = {2, scan_count},
          .nuisance = {.dummy_volumes = dummy_volumes, .confounds = no_columns, .cosines = no_columns},
          .rows = rows};
}

/// A design of continuous regressors, each with a t contrast of its name. `runs` has each run's columns.
inline design::ParticipantDesign make_continuous_design(const std::vector<std::string>& names,
                                                        const std::vector<Eigen::MatrixXd>& runs) {
  analysis::DesignSpec spec{.name = "d"};
  for (const std::string& name : names) {
    spec.continuous.push_back({name});
    spec.contrasts.push_back({name, false, {{{name, 1}}}});
  }
  std::vector<analysis::DesignRun> inputs;
  for (const Eigen::MatrixXd& columns : runs) {
    inputs.push_back(make_design_run("run-" + std::to_string(inputs.size() + 1), columns.rows(), {}));
    inputs.back().read_continuous = [&columns](std::size_t index) {
      return std::vector<double>(columns.col(Eigen::Index(index)).begin(),
                                 columns.col(Eigen::Index(index)).end());
    };
  }
  return analysis::build_participant_design(spec, {}, inputs);
}

/// +1 and -1 in blocks of `block_size`. Waves whose block sizes differ by a power of 2 are orthogonal.
inline Eigen::VectorXd make_square_wave(Eigen::Index scan_count, Eigen::Index block_size) {
  Eigen::VectorXd wave(scan_count);
  for (Eigen::Index scan = 0; scan < scan_count; ++scan) wave[scan] = scan / block_size % 2 == 0 ? 1 : -1;
  return wave;
}

}  // namespace deltabold::test
