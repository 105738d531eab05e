#pragma once

#include <functional>
#include <map>
#include <span>

#include "deltabold/analysis/design/events.hpp"
#include "deltabold/design/participant_design.hpp"
#include "deltabold/expr/expression.hpp"

namespace deltabold::analysis {

/// A regressor that has a value for each scan.
struct ContinuousSpec {
  std::string name;
  bool convolve = false;
};

struct ContrastSpec {
  std::string name;
  bool is_f = false;
  /// Weights by column name; one row for a t test.
  std::vector<std::vector<expr::Term>> rows;
};

struct DesignSpec {
  std::string name;
  SourceLocation location;
  design::Convolution convolution;
  std::vector<EventSpec> events;
  std::vector<ContinuousSpec> continuous;
  std::vector<ContrastSpec> contrasts;
  /// The names of the events whose trials are also estimated individually.
  std::vector<std::string> single_trials;
  /// By regressor, the s.d. that a modulator typically has in the study.
  std::map<std::string, double> modulator_sds;
  /// Whether column names must stay distinct as file labels, as the exports for FSL and AFNI require.
  bool needs_file_labels = false;
};

struct DesignRun {
  std::string stem;
  design::Sampling sampling;
  std::vector<std::filesystem::path> bold;
  design::RunNuisance nuisance;
  RowRange rows;
  /// Returns the values of DesignSpec::continuous at that index: one per scan, including dummy volumes.
  std::function<std::vector<double>(std::size_t)> read_continuous;
};

/// `events` has the occurrences of DesignSpec::events in order, followed by any implicit events, which have
/// no modulators. The result has its estimability resolved, and no mask.
design::ParticipantDesign build_participant_design(const DesignSpec& spec,
                                                   std::span<const EventOccurrences* const> events,
                                                   std::vector<DesignRun> runs);

}  // namespace deltabold::analysis
