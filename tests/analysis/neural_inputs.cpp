#include "tests/analysis/neural_inputs.hpp"

#include <gtest/gtest.h>

#include "deltabold/core/error.hpp"
#include "deltabold/core/random.hpp"
#include "deltabold/design/estimability.hpp"
#include "tests/support/designs.hpp"

namespace deltabold::test::neural {

analysis::NeuralSample make_sample(std::size_t participant_count, std::size_t session_count) {
  analysis::NeuralSample sample;
  for (std::size_t index = 0; index < participant_count; ++index) {
    Participant participant{"sub-" + std::to_string(index + 1), {{}}};
    for (std::size_t session = 0; session < session_count; ++session) {
      participant.cells[0].push_back(sample.get_subject_count());
      sample.selected_subjects.push_back(sample.get_subject_count());
      sample.participant_ids.push_back(participant.id);
      sample.subject_names.push_back(participant.id + "_ses-" + std::to_string(session + 1));
    }
    sample.participants.push_back(participant);
  }
  return sample;
}

design::ParticipantDesign make_modulated_design(const std::string& name, std::vector<double> values) {
  design::centre_values(values);
  design::Condition outcome{"outcome", {}, std::vector<double>(values.size()), {{name, values}}};
  for (std::size_t trial = 0; trial < values.size(); ++trial)
    outcome.onsets.push_back(4 + 10 * double(trial));
  design::ParticipantDesign result = make_design({make_run("run-1", sampling, {outcome})});
  design::resolve_estimability(result);
  return result;
}

std::vector<double> draw_modulator(const std::string& stream_name, std::size_t subject) {
  Random random(1, stream_name, subject);
  std::vector<double> values(30);
  for (double& value : values) value = random.draw_normal();
  return values;
}

analysis::RoiSeriesSource make_series(const analysis::NeuralSample& sample, double noise_sd,
                                      const std::function<Eigen::VectorXd(std::size_t)>& make_signal) {
  const auto read_series = [noise_sd, make_signal](std::size_t subject, std::size_t) {
    Eigen::MatrixXd series = Eigen::MatrixXd::Constant(scan_count, 2, not_available);
    series.col(0) = make_signal(subject);
    Random random(1, "noise", subject);
    for (double& value : series.col(0)) value += noise_sd * random.draw_normal();
    return series;
  };
  const std::size_t subject_count = sample.get_subject_count();
  return {{{.name = "signal", .voxel_counts = std::vector<std::size_t>(subject_count, 5)},
           {.name = "empty", .voxel_counts = std::vector<std::size_t>(subject_count, 0)}},
          read_series,
          true};
}

std::vector<std::string> list_warning_kinds(const Diagnostics& diagnostics) {
  std::vector<std::string> kinds;
  for (const Diagnostic& warning : diagnostics.get_warnings()) kinds.push_back(warning.kind);
  return kinds;
}

void expect_error(const std::function<void()>& action, const std::string& kind,
                  const SourceLocation& location) {
  try {
    action();
    ADD_FAILURE() << "expected an InputError of kind " << kind;
  } catch (const InputError& error) {
    ASSERT_EQ(error.get_errors().size(), 1U);
    EXPECT_EQ(error.get_errors()[0].kind, kind);
    EXPECT_EQ(error.get_errors()[0].location, location);
  }
}

}  // namespace deltabold::test::neural
