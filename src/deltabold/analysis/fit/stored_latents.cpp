#include "deltabold/analysis/fit/stored_latents.hpp"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <set>

#include "deltabold/core/text.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

/// A column that correlates less with every signal is taken to be unrelated to the model.
constexpr double min_correlation = 0.5;

/// Sets `n_trials`, `r` and `largest_difference`.
void compare_signals(const std::vector<double>& stored, const std::vector<double>& signal,
                     StoredLatentRow& row) {
  if (stored.empty()) return;
  const stats::Correlation correlation = stats::compute_pearson(stored, signal);
  row.n_trials = correlation.n;
  row.r = correlation.r;
  for (std::size_t trial = 0; trial < stored.size(); ++trial)
    row.largest_difference = std::fmax(row.largest_difference, std::abs(stored[trial] - signal[trial]));
}

}  // namespace

std::span<const io::RowField<StoredLatentRow>> StoredLatentRow::list_fields() {
  using Row = StoredLatentRow;
  static const io::RowField<Row> fields[]{{"column", &Row::column},
                                          {"signal", &Row::signal},
                                          {"n_trials", &Row::n_trials},
                                          {"r", &Row::r},
                                          {"largest_difference", &Row::largest_difference}};
  return fields;
}

bool has_latent_name(const std::string& column) {
  static const std::set<std::string> typical{
      "pe",      "rpe", "prediction", "predictionerror", "delta", "q", "qvalue",
      "qchosen", "ev",  "expected",   "expectedvalue",   "value", "v"};
  std::vector<std::string> words;
  boost::split(words, to_lower(column), [](char c) { return c < 'a' || c > 'z'; });
  return std::ranges::any_of(words, [](const std::string& word) { return typical.contains(word); });
}

std::optional<StoredLatentMatch> find_matching_signal(const std::string& column,
                                                      const std::vector<std::vector<double>>& stored,
                                                      const std::vector<NamedValues>& signals,
                                                      const std::string& model_name) {
  std::optional<StoredLatentMatch> best;
  for (std::size_t signal = 0; signal < signals[0].size(); ++signal) {
    StoredLatentMatch match{signals[0][signal].first};
    if (!match.signal.starts_with(model_name + ".")) continue;
    std::vector<double> correlations(stored.size());
    for (std::size_t subject = 0; subject < stored.size(); ++subject) {
      StoredLatentRow& row = match.rows.emplace_back(StoredLatentRow{subject, column, match.signal});
      compare_signals(stored[subject], signals[subject][signal].second, row);
      correlations[subject] = row.r;
      match.max_difference = std::fmax(match.max_difference, row.largest_difference);
    }
    match.median_r = stats::compute_quantile(correlations, 0.5);
    if (std::abs(match.median_r) > (best ? std::abs(best->median_r) : min_correlation))
      best = std::move(match);
  }
  return best;
}

}  // namespace deltabold::analysis
