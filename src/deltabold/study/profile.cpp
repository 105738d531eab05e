#include "deltabold/study/profile.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::study {

ColumnProfile profile_column(std::span<const std::string> cells) {
  constexpr std::size_t max_label_count = 24;
  constexpr std::size_t min_magnitude_count = 4;
  ColumnProfile profile;
  std::vector<double> magnitudes;
  bool has_labels = true;
  for (const std::string& cell : cells) {
    const expr::Value value = expr::Value::parse_cell(cell);
    if (value.is_missing()) continue;
    ++profile.value_count;
    if (has_labels) {
      ++profile.label_counts[value.is_number() ? format_number(value.number) : fold_spelling(cell)];
      has_labels = profile.label_counts.size() <= max_label_count;
    }
    if (!value.is_number()) continue;
    if (value.number != 0) magnitudes.push_back(std::abs(value.number));
    if (!(std::abs(value.number) <= std::abs(profile.extreme_value))) profile.extreme_value = value.number;
  }
  if (!has_labels) profile.label_counts.clear();
  if (magnitudes.size() >= min_magnitude_count)
    profile.median_magnitude = stats::compute_quantile(magnitudes, 0.5);
  return profile;
}

double measure_covered_time(std::vector<double> onsets) {
  constexpr std::size_t min_onset_count = 4;
  std::erase_if(onsets, [](double onset) { return std::isnan(onset); });
  if (onsets.size() < min_onset_count) return not_available;
  std::ranges::sort(onsets);
  double max_gap = 0;
  for (std::size_t i = 1; i < onsets.size(); ++i) max_gap = std::max(max_gap, onsets[i] - onsets[i - 1]);
  return onsets.back() - onsets.front() - max_gap;
}

std::size_t count_repeated_rows(std::vector<std::size_t> row_hashes, bool has_times) {
  // That so many distinct rows each occur an even number of times has a probability of 2^-16 by chance.
  constexpr std::size_t min_distinct_count = 16;
  std::ranges::sort(row_hashes);
  std::size_t distinct_count = 0;
  bool are_all_paired = row_hashes.size() % 2 == 0;
  for (std::size_t i = 0; i < row_hashes.size(); ++i) {
    if (i > 0 && row_hashes[i] == row_hashes[i - 1]) continue;
    ++distinct_count;
    are_all_paired = are_all_paired && i % 2 == 0;
  }
  if (has_times) return row_hashes.size() - distinct_count;
  return are_all_paired && distinct_count >= min_distinct_count ? row_hashes.size() / 2 : 0;
}

std::optional<Diagnostic> find_duplicates(const std::vector<InputDigest>& inputs, const std::string& noun,
                                          bool may_be_shared) {
  std::map<std::string, std::vector<std::string>> owners_by_digest;
  for (const InputDigest& input : inputs) owners_by_digest[input.digest].push_back(input.owner);
  Diagnostic warning{"duplicate_input", SourceLocation(), "identical " + noun,
                     "replace each copy with the right file, or list it under dataset.exclude"};
  std::size_t duplicate_count = 0;
  for (const auto& [digest, owners] : owners_by_digest) {
    if (owners.size() < 2) continue;
    duplicate_count += owners.size();
    constexpr std::size_t max_owner_count = 6;
    warning.scope.push_back(owners.size() <= max_owner_count
                                ? join_strings(owners, " = ")
                                : "all of " + format_truncated_list(owners, max_owner_count));
  }
  if (duplicate_count == 0 || (may_be_shared && 2 * duplicate_count > inputs.size())) return std::nullopt;
  return warning;
}

bool is_profile_warning(const Diagnostic& warning) {
  return warning.kind.starts_with("atypical_") || warning.kind == "duplicate_input" ||
         warning.kind == "repeated_rows";
}

}  // namespace deltabold::study
