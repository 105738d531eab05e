#include "deltabold/analysis/neural/parameter_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/analysis/first_level/contrast_maps.hpp"
#include "deltabold/analysis/neural/candidate_designs.hpp"
#include "deltabold/core/error.hpp"
#include "deltabold/inference/design_selection.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using design::ParticipantDesign;
using Eigen::Index;
using Values = std::vector<double>;

constexpr int default_point_count = 11;

/// One subject's fit at each point: the values of the grid, and then the fitted parameters.
struct SweepFit {
  /// By point.
  std::vector<glm::SessionLikelihood> likelihoods;
  /// By ROI, then by point.
  std::vector<Values> effects;
};

double get_grid_value(const SweepSpec& spec, std::size_t point) {
  return point < spec.grid.size() ? spec.grid[point] : not_available;
}

ParticipantDesign build_checked_design(const SweepSpec& spec, const SweepSubject& subject, double value) {
  Values parameters = subject.parameters;
  parameters[spec.parameter_index] = value;
  learning::Signals signals = learning::compute_signals(*spec.model, parameters, *subject.trials);
  ParticipantDesign result;
  ErrorCollector errors;
  const bool is_built = errors.try_action([&] { result = subject.build_design(value, std::move(signals)); });
  if (!is_built || !std::ranges::all_of(
                       result.runs, [](const design::RunDesign& run) { return run.matrix.allFinite(); })) {
    errors.add_error({"invalid_value", spec.location,
                      fmt::format("with {} = {}, the design \"{}\" has values that are n/a or infinite",
                                  spec.parameter_name, value, spec.design_name),
                      "remove that value from the sweep's values or range"});
  }
  for (const design::RunDesign& run : result.runs) {
    if (run.df > 0) continue;
    errors.add_error(
        {"insufficient_df", spec.location,
         fmt::format("the design \"{}\" leaves no degree of freedom in {}", spec.design_name, run.stem),
         "list the run under dataset.exclude"});
  }
  errors.throw_errors();
  return result;
}

/// The noise is estimated once, with the fitted design, and is used at all points.
SweepFit fit_sweep_points(const SweepSpec& spec, const std::vector<ParticipantDesign>& designs,
                          std::size_t subject, const std::string& participant_id,
                          const RoiSeriesSource& series) {
  const std::vector<glm::PreparedRun> runs = series.prepare_runs(subject, designs.back());
  CandidateDesigns candidates(designs);
  std::vector<glm::Noise> noise(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    noise[run] = series.estimate_noise(runs[run], designs.back().runs[run].matrix);
    candidates.add_run(run, runs[run], noise[run]);
  }
  Index max_rank = 0;
  for (std::size_t point = 0; point < spec.grid.size(); ++point)
    max_rank = std::max(max_rank, candidates.get_rank(point));

  SweepFit fit{candidates.compute_likelihoods(participant_id), std::vector<Values>(series.rois.size())};
  for (std::size_t point = 0; point < designs.size(); ++point) {
    const ParticipantDesign& point_design = designs[point];
    std::vector<glm::RunFit> fits;
    for (const std::size_t run : point_design.get_used_runs())
      fits.push_back(glm::fit_run(runs[run], point_design.runs[run].get_fitted_matrix(), noise[run]));
    const std::optional<glm::ContrastMaps> effect = compute_contrast_maps(
        point_design, *std::ranges::find(point_design.contrasts, spec.contrast_name, &design::Contrast::name),
        fits, spec.combine);
    Eigen::MatrixXf& terms = fit.likelihoods[point].terms;
    for (std::size_t roi = 0; roi < series.rois.size(); ++roi) {
      const bool has_signal = !std::isnan(terms(0, Index(roi)));
      fit.effects[roi].push_back(effect && has_signal ? effect->effects[0][roi] : not_available);
    }
    // A value that makes a regressor constant or redundant lowers the rank, so its evidence is not
    // comparable.
    if (!effect || candidates.get_rank(point) < max_rank) terms.fill(not_available);
  }
  return fit;
}

/// `evidence` and `effects` are by participant, then by point.
void add_group_rows(const SweepSpec& spec, const SeriesRoi& roi, const std::vector<Values>& evidence,
                    const std::vector<Values>& effects, std::vector<SweepGroupRow>& rows) {
  const std::vector<inference::ProfilePoint> profile =
      inference::summarise_profiles(evidence, spec.grid.size() + 1);
  std::vector<inference::TestResult> tests(profile.size());
  Values p_values(profile.size());
  for (std::size_t point = 0; point < profile.size(); ++point) {
    tests[point] = inference::test_mean(extract_column(effects, point));
    p_values[point] = tests[point].p;
  }
  const Values corrected_p_values = stats::adjust_holm(p_values);
  for (std::size_t point = 0; point < profile.size(); ++point) {
    rows.push_back({.sweep = spec.name,
                    .roi = roi.name,
                    .parameter = spec.parameter_name,
                    .value = get_grid_value(spec, point),
                    .n = profile[point].n,
                    .log_evidence = profile[point].mean,
                    .sem = profile[point].sem,
                    .effect = stats::summarise_values(extract_column(effects, point)).mean,
                    .ci_low = tests[point].ci_low,
                    .ci_high = tests[point].ci_high,
                    .t = tests[point].statistic,
                    .p = tests[point].p,
                    .is_left_out = roi.is_left_out,
                    .is_circular = roi.is_circular,
                    .p_corrected = corrected_p_values[point]});
  }
}

}  // namespace

Values make_sweep_grid(const SweepGridSpec& spec, const learning::Parameter& parameter) {
  Values grid = spec.values;
  if (grid.empty() && spec.range.empty() && !spec.point_count) grid = parameter.levels;
  if (grid.empty()) {
    const Values range = spec.range.empty() ? Values{parameter.low, parameter.high} : spec.range;
    const int point_count = spec.point_count.value_or(default_point_count);
    for (int point = 0; point < point_count; ++point) {
      // Rounded to 12 digits, so that tables show 0.3 and not 0.30000000000000004.
      const double value = std::lerp(range[0], range[1], double(point) / (point_count - 1));
      grid.push_back(std::clamp(std::stod(fmt::format("{:.12g}", value)), range[0], range[1]));
    }
  }
  std::ranges::sort(grid);
  return grid;
}

std::vector<ParticipantDesign> build_sweep_designs(const SweepSpec& spec, const SweepSubject& subject) {
  std::vector<ParticipantDesign> designs;
  designs.reserve(spec.grid.size() + 1);
  for (const double value : spec.grid) designs.push_back(build_checked_design(spec, subject, value));
  designs.push_back(subject.build_fitted_design());
  return designs;
}

SweepResult run_parameter_sweep(const SweepSpec& spec, const NeuralSample& sample,
                                const std::function<SweepSubject(std::size_t)>& load_subject,
                                const RoiSeriesSource& series, Diagnostics& diagnostics) {
  std::vector<std::vector<glm::SessionLikelihood>> likelihoods(sample.get_subject_count());
  std::vector<std::vector<Values>> effects(sample.get_subject_count());
  Values estimates(sample.get_subject_count());
  for_each_subject(sample.selected_subjects, [&](std::size_t subject) {
    const SweepSubject inputs = load_subject(subject);
    SweepFit fit = fit_sweep_points(spec, build_sweep_designs(spec, inputs), subject,
                                    sample.participant_ids[subject], series);
    likelihoods[subject] = std::move(fit.likelihoods);
    effects[subject] = std::move(fit.effects);
    estimates[subject] = inputs.estimate;
  });
  const std::vector<Eigen::MatrixXd> evidence = compute_roi_evidence(sample, likelihoods);

  SweepResult result;
  for (Index roi_index = 0; roi_index < std::ssize(series.rois); ++roi_index) {
    const SeriesRoi& roi = series.rois[roi_index];
    check_series_roi(roi, sample, diagnostics);
    Values profile(evidence.size());
    for (const std::size_t subject : sample.selected_subjects) {
      for (std::size_t point = 0; point < profile.size(); ++point) {
        profile[point] = evidence[point](Index(subject), roi_index);
        result.values.push_back({subject, spec.name, roi.name, get_grid_value(spec, point), profile[point],
                                 effects[subject][roi_index][point]});
      }
      const auto grid_profile = std::span(profile).first(spec.grid.size());
      const std::optional<std::size_t> peak = inference::find_profile_peak(grid_profile);
      result.peaks.push_back({subject, spec.name, roi.name, estimates[subject],
                              peak ? spec.grid[*peak] : not_available,
                              peak ? grid_profile[*peak] : stats::summarise_values(grid_profile).mean,
                              roi.voxel_counts[subject]});
    }
    std::vector<Values> participant_effects(sample.participants.size());
    std::ranges::transform(sample.participants, participant_effects.begin(),
                           [&](const Participant& participant) {
                             return participant.combine_sessions(
                                 [&](std::size_t subject) { return effects[subject][roi_index]; });
                           });
    add_group_rows(spec, roi, sum_session_evidence(sample.participants, evidence, roi_index),
                   participant_effects, result.group);
  }
  return result;
}

}  // namespace deltabold::analysis
