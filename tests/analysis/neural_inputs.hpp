#pragma once

#include <functional>
#include <string>
#include <vector>

#include "deltabold/analysis/neural/roi_series.hpp"

// Simulated inputs for the tests of analysis/neural. Each subject has one run, with a TR of 2 s.
namespace deltabold::test::neural {

inline constexpr std::size_t scan_count = 160;
inline constexpr design::Sampling sampling{2, scan_count, 0};
const SourceLocation config_location{"study.yaml", 7, 3};

/// Subjects are ordered by participant, then by session. All are selected.
analysis::NeuralSample make_sample(std::size_t participant_count, std::size_t session_count = 1);

/// 30 events, 10 s apart, with one modulator named `name`.
design::ParticipantDesign make_modulated_design(const std::string& name, std::vector<double> values);
/// 30 standard normal values that depend only on `stream_name` and `subject`.
std::vector<double> draw_modulator(const std::string& stream_name, std::size_t subject);

/// The ROI "signal" holds `make_signal` plus white noise. The ROI "empty" has no voxel.
analysis::RoiSeriesSource make_series(const analysis::NeuralSample& sample, double noise_sd,
                                      const std::function<Eigen::VectorXd(std::size_t subject)>& make_signal);

std::vector<std::string> list_warning_kinds(const Diagnostics& diagnostics);
/// Expects `action` to throw an InputError that consists of one error.
void expect_error(const std::function<void()>& action, const std::string& kind,
                  const SourceLocation& location);

}  // namespace deltabold::test::neural
