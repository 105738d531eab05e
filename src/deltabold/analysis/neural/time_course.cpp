#include "deltabold/analysis/neural/time_course.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/design/nuisance.hpp"
#include "deltabold/core/error.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

struct SubjectResponses {
  /// A row for each level and, within that, each time; a column for each ROI.
  MatrixXd values;
  /// By level.
  std::vector<std::size_t> event_counts;
};

MatrixXd deconvolve_responses(const LockedDesign& locked_design, const std::vector<glm::PreparedRun>& runs,
                              const RoiSeriesSource& series) {
  std::vector<glm::RunSquares> squares;
  squares.reserve(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const glm::CandidateColumns& columns = locked_design.columns[run];
    squares.emplace_back(
        runs[run], columns,
        series.estimate_noise(runs[run], stats::concatenate_columns({columns.shared, columns.specific})));
  }
  return glm::compute_pooled_betas(squares);
}

MatrixXd average_responses(const LockedDesign& locked_design, const std::vector<glm::PreparedRun>& runs) {
  MatrixXd sums =
      MatrixXd::Zero(locked_design.columns[0].specific.cols(), Index(runs[0].series.get_voxel_count()));
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(sums.rows());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Index scan : runs[run].nuisance.list_kept_scans()) {
      const Eigen::VectorXd events = locked_design.columns[run].specific.row(scan);
      counts += events;
      for (Index roi = 0; roi < sums.cols(); ++roi) sums.col(roi) += runs[run].series.at(scan, roi) * events;
    }
  }
  return sums.array().colwise() / counts.array();
}

SubjectResponses estimate_responses(const TimeCourseSpec& spec, const LockedEvent& event, std::size_t subject,
                                    const RoiSeriesSource& series) {
  const LockedDesign locked_design = build_time_course_design(spec, event, subject);
  const std::vector<glm::PreparedRun> runs = series.prepare_runs(subject, locked_design.first_level);
  SubjectResponses responses{spec.uses_deconvolution ? deconvolve_responses(locked_design, runs, series)
                                                     : average_responses(locked_design, runs),
                             locked_design.event_counts};
  for (Index roi = 0; roi < std::ssize(series.rois); ++roi) {
    if (series.rois[roi].voxel_counts[subject] == 0) responses.values.col(roi).fill(not_available);
  }
  return responses;
}

/// Warns of participants who have voxels in `roi` but NaN in their course. `courses` is by participant.
void check_course_completeness(const TimeCourseSpec& spec, const SeriesRoi& roi,
                               const std::vector<Participant>& participants,
                               const std::vector<std::vector<double>>& courses, Diagnostics& diagnostics) {
  std::vector<std::string> incomplete_ids;
  for (std::size_t index = 0; index < participants.size(); ++index) {
    const bool has_voxels = std::ranges::any_of(
        participants[index].cells[0], [&](std::size_t subject) { return roi.voxel_counts[subject] > 0; });
    if (has_voxels && stats::summarise_values(courses[index]).n < std::ssize(courses[index]))
      incomplete_ids.push_back(participants[index].id);
  }
  if (incomplete_ids.empty()) return;
  diagnostics.add_warning(
      {"incomplete_time_course",
       {},
       fmt::format("the time course \"{}\" is n/a at some time points, because a level has no events{}",
                   spec.name,
                   spec.uses_deconvolution ? ", a lag has no scan, or the onsets are too regular for "
                                             "deconvolution (method: average requires no jitter)"
                                           : " or a lag has no scan"),
       "",
       incomplete_ids});
}

}  // namespace

LockedDesign build_time_course_design(const TimeCourseSpec& spec, const LockedEvent& event,
                                      std::size_t subject) {
  LockedDesign locked_design = event.build_locked_design(subject);
  if (!spec.uses_deconvolution) return locked_design;
  for (std::size_t index = 0; index < locked_design.columns.size(); ++index) {
    const glm::CandidateColumns& columns = locked_design.columns[index];
    const design::RunDesign& run = locked_design.first_level.runs[index];
    if (has_residual_df(stats::concatenate_columns({columns.shared, columns.specific}), run.nuisance))
      continue;
    throw InputError("insufficient_df", spec.location,
                     fmt::format("{} levels at {} time points leave no degree of freedom in {}",
                                 event.get_levels().size(), event.get_times().size(), run.stem),
                     "use a longer step, a shorter window or fewer levels, or set method: average");
  }
  return locked_design;
}

TimeCourseResult estimate_time_course(const TimeCourseSpec& spec, const LockedEvent& event,
                                      const NeuralSample& sample, const RoiSeriesSource& series,
                                      Diagnostics& diagnostics) {
  std::vector<SubjectResponses> responses(sample.get_subject_count());
  for_each_subject(sample.selected_subjects, [&](std::size_t subject) {
    responses[subject] = estimate_responses(spec, event, subject, series);
  });

  const std::vector<std::string>& levels = event.get_levels();
  const std::vector<double>& times = event.get_times();
  const std::size_t row_count = levels.size() * times.size();
  TimeCourseResult result;
  for (Index roi_index = 0; roi_index < std::ssize(series.rois); ++roi_index) {
    const SeriesRoi& roi = series.rois[roi_index];
    check_series_roi(roi, sample, diagnostics);
    for (const std::size_t subject : sample.selected_subjects) {
      for (std::size_t row = 0; row < row_count; ++row) {
        const std::size_t level = row / times.size();
        result.values.push_back({subject, spec.name, roi.name, levels[level], times[row % times.size()],
                                 responses[subject].values(Index(row), roi_index),
                                 responses[subject].event_counts[level], roi.voxel_counts[subject]});
      }
    }
    std::vector<std::vector<double>> courses(sample.participants.size());
    std::ranges::transform(sample.participants, courses.begin(), [&](const Participant& participant) {
      return participant.combine_sessions([&](std::size_t subject) {
        const auto course = responses[subject].values.col(roi_index);
        return std::vector<double>(course.begin(), course.end());
      });
    });
    for (std::size_t row = 0; row < row_count; ++row) {
      const stats::Summary summary = stats::summarise_values(extract_column(courses, row));
      result.group.push_back({spec.name, roi.name, levels[row / times.size()], times[row % times.size()],
                              summary.n, summary.mean, summary.sem, roi.is_left_out, roi.is_circular});
    }
    check_course_completeness(spec, roi, sample.participants, courses, diagnostics);
  }
  return result;
}

}  // namespace deltabold::analysis
