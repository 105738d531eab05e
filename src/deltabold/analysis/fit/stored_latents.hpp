#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_values.hpp"

namespace deltabold::analysis {

/// A row of stored_latents.tsv: the agreement of a data column with a signal, in one subject.
struct StoredLatentRow {
  /// An index into the subjects. It is no column: the writer prepends the subject's identifiers.
  std::size_t subject = 0;
  std::string column;
  std::string signal;
  int n_trials = 0;
  double r = not_available;
  double largest_difference = not_available;

  static std::span<const io::RowField<StoredLatentRow>> list_fields();
};

struct StoredLatentMatch {
  std::string signal;
  std::vector<StoredLatentRow> rows;
  /// Both are over subjects.
  double median_r = not_available;
  double max_difference = 0;
};

/// Whether `column` is named like a prediction error or an expected value.
bool has_latent_name(const std::string& column);

/// The signal of `model_name` with the largest absolute median correlation with `stored`, if that exceeds
/// 0.5. `stored` holds the values of `column` by subject and trial, and is empty for a subject without them.
std::optional<StoredLatentMatch> find_matching_signal(const std::string& column,
                                                      const std::vector<std::vector<double>>& stored,
                                                      const std::vector<NamedValues>& signals,
                                                      const std::string& model_name);

}  // namespace deltabold::analysis
