#include "deltabold/study/order_inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold {
namespace {

using expr::Value;
/// Indices of the trials of one run.
using Indices = std::vector<std::size_t>;

/// A column's value on the opening row of each trial of a run. Empty if the run lacks the column.
struct OrderColumn {
  std::string name;
  std::vector<double> values;
};

/// The number in a cell, which may follow the name of its column, as in "trial_12". NaN if there is none.
double parse_index(std::string_view cell, std::string_view column_name) {
  if (to_lower(cell.substr(0, column_name.size())) == column_name)
    cell.remove_prefix(std::min(cell.find_first_not_of("_- ", column_name.size()), cell.size()));
  return parse_number(cell).value_or(not_available);
}

/// The positions in `values` at which a value is below the one before it.
Indices find_descents(const std::vector<double>& values) {
  Indices descents;
  for (std::size_t index = 1; index < values.size(); ++index) {
    if (values[index] < values[index - 1]) descents.push_back(index);
  }
  return descents;
}

std::size_t count_distinct(const std::vector<double>& values) {
  return std::set(values.begin(), values.end()).size();
}

/// Whether most descents are those of numbers that were sorted as text, as from 19 to 2.
bool is_sorted_as_text(const std::vector<double>& values) {
  const Indices descents = find_descents(values);
  const std::size_t count = std::ranges::count_if(descents, [&](std::size_t index) {
    return format_number(values[index - 1]) < format_number(values[index]);
  });
  return 2 * count > descents.size();
}

/// Whether the values are long ascending sequences that overlap, as from a clock or a counter that restarts.
bool is_restarting(const std::vector<double>& values) {
  constexpr std::size_t min_mean_length = 3;
  Indices starts = find_descents(values);
  starts.insert(starts.begin(), 0);
  if (values.size() < min_mean_length * starts.size()) return false;
  starts.push_back(values.size());
  for (std::size_t part = 1; part + 1 < starts.size(); ++part) {
    const double first = values[starts[part - 1]];
    const double last = values[starts[part] - 1];
    if (values[starts[part]] > (first + last) / 2 || values[starts[part + 1] - 1] <= first) return false;
  }
  return true;
}

/// Whether trial numbers that repeat are as expected in time order: they restart with each block, or rise
/// overall as a count of each stimulus does, or are so few that they are categories.
bool has_plausible_pattern(const std::vector<double>& counts) {
  constexpr std::size_t max_category_count = 9;
  std::vector<double> positions(counts.size());
  std::iota(positions.begin(), positions.end(), 0);
  return std::ranges::is_sorted(counts) || count_distinct(counts) <= max_category_count ||
         stats::compute_pearson(counts, positions).r > 0.8 ||
         (is_restarting(counts) && !is_sorted_as_text(counts));
}

/// Derives the time order of one run's trials from its columns.
class RunOrder {
 public:
  RunOrder(io::Table events, std::vector<bool> missed, bool has_one_clock)
      : events_(std::move(events)),
        missed_(std::move(missed)),
        has_one_clock_(has_one_clock),
        order_(events_.get_row_count()),
        onset_(read_column({"onset"})),
        counter_(read_column(
            {"trial", "trial_number", "trial_num", "trial_no", "trial_nr", "trialnumber", "trialnum"})) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  Indices find_order() {
    sort_by_stated_order();
    if (!std::ranges::is_sorted(order_)) reject_reordering_of_sorted_rows();
    return order_;
  }

 private:
  void sort_by_stated_order() {
    const std::vector<double> counts = get_values(counter_);
    const std::vector<double> onsets = get_values(onset_);
    const bool is_counter_unique = counts.size() > 1 && count_distinct(counts) == counts.size();
    if (is_counter_unique) {
      if (!std::ranges::is_sorted(counts)) sort_by(counter_);
    } else if (2 * count_distinct(onsets) > onsets.size()) {
      if (!std::ranges::is_sorted(onsets) && !has_block_clocks()) sort_by(onset_);
      if (!is_counter_consistent()) throw make_conflict_error(counter_, onset_);
      return;
    } else {
      sort_within_blocks();
    }
    const std::vector<double> sorted = get_values(onset_);
    if (!counts.empty() && !std::ranges::is_sorted(sorted) && (has_one_clock_ || !is_restarting(sorted)))
      throw make_conflict_error(onset_, counter_);
  }

  /// The column that gave the new order may be an identifier, a jitter or a clock that restarts. The other
  /// columns then show that the rows were in time order already.
  void reject_reordering_of_sorted_rows() {
    constexpr std::size_t min_trial_count = 8;
    constexpr double min_trial_seconds = 0.1;
    const Indices sorted = order_;
    const auto is_order_lost = [&](const std::function<bool()>& predicate) {
      std::iota(order_.begin(), order_.end(), 0);
      const bool was_ordered = predicate();
      order_ = sorted;
      return was_ordered && !predicate();
    };
    const auto reject = [&](const std::string& reason) {
      throw InputError(
          "ambiguous_order", events_.get_header_location(),
          fmt::format("the rows are not in the order of \"{}\", but {}",
                      counter_.values.empty() ? onset_.name : counter_.name, reason),
          "if the rows are in time order, write trials.order_by: row; otherwise name the right column there");
    };
    if (order_.size() < min_trial_count) return;
    const std::vector<double> onsets = get_values(onset_);
    if (counter_.values.empty() && onsets.size() > 1 &&
        onsets.back() - onsets.front() < min_trial_seconds * double(onsets.size()))
      reject("its values are too close together to be the times of successive trials");
    if (const std::optional<std::size_t> block = events_.find_column("block");
        block && is_order_lost([&] { return is_contiguous(*block); }))
      reject("sorting them would interleave the blocks");
    for (const std::string& name : events_.get_names()) {
      if (name == onset_.name || to_lower(name).find("onset") == std::string::npos) continue;
      const OrderColumn times = read_column({name});
      if (is_order_lost([&] { return std::ranges::is_sorted(get_values(times)); }))
        reject(fmt::format("they are in the order of \"{}\"", name));
    }
  }

  OrderColumn read_column(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      const std::optional<std::size_t> index = events_.find_column(name);
      if (!index) continue;
      OrderColumn column{events_.get_names()[*index], std::vector<double>(events_.get_row_count())};
      for (std::size_t trial = 0; trial < events_.get_row_count(); ++trial)
        column.values[trial] = parse_index(get_cell(*index, trial), name);
      if (!get_trials(column).empty()) return column;
    }
    return {};
  }

  const std::string& get_cell(std::size_t column, std::size_t trial) const {
    return events_.get_column(column)[trial];
  }

  /// The answered trials that have a value, in the current order. A missed trial's is often a placeholder.
  Indices get_trials(const OrderColumn& column) const {
    Indices trials = order_;
    std::erase_if(trials, [&](std::size_t trial) {
      return column.values.empty() || missed_[trial] || std::isnan(column.values[trial]);
    });
    return trials;
  }

  std::vector<double> get_values(const OrderColumn& column) const {
    const Indices trials = get_trials(column);
    std::vector<double> values(trials.size());
    std::ranges::transform(trials, values.begin(), [&](std::size_t trial) { return column.values[trial]; });
    return values;
  }

  /// Missed trials without a value go last.
  void sort_by(const OrderColumn& column) {
    for (const std::size_t trial : order_) {
      if (missed_[trial] || !std::isnan(column.values[trial])) continue;
      throw InputError(
          "ambiguous_order", events_.get_location(trial),
          fmt::format("the rows are not sorted by \"{}\", and this trial has no number in it", column.name),
          "fill in the cell; or, if the rows are in time order, write trials.order_by: row");
    }
    std::ranges::stable_sort(order_, {}, [&](std::size_t trial) {
      return std::isnan(column.values[trial]) ? std::numeric_limits<double>::infinity()
                                              : column.values[trial];
    });
  }

  /// Whether `onset` restarts with each block. Rows that were sorted by condition look the same, so `trial`
  /// or `block` must restart at the same rows.
  bool has_block_clocks() const {
    const std::vector<double> onsets = get_values(onset_);
    if (has_one_clock_ || !is_restarting(onsets)) return false;
    const Indices trials = get_trials(onset_);
    const std::optional<std::size_t> block = events_.find_column("block");
    const Indices descents = find_descents(onsets);
    const auto starts_block = [&](std::size_t index) {
      return block && get_cell(*block, trials[index - 1]) != get_cell(*block, trials[index]);
    };
    if (block && is_contiguous(*block) && std::ranges::all_of(descents, starts_block)) return true;
    if (get_trials(counter_) == trials && find_descents(get_values(counter_)) == descents) return true;
    throw make_order_error("ambiguous_order", onset_,
                           "so the rows are several runs, or are not in time order",
                           "if they are several runs, name their column as dataset.run, or write "
                           "trials.order_by: row; otherwise write trials.order_by: onset");
  }

  /// The counter's values by the level of a column, in the current order.
  std::map<std::string, std::vector<double>> split_counter(std::size_t column,
                                                           std::size_t max_level_count) const {
    std::map<std::string, std::vector<double>> levels;
    for (const std::size_t trial : get_trials(counter_)) {
      levels[get_cell(column, trial)].push_back(counter_.values[trial]);
      if (levels.size() > max_level_count) return {};
    }
    return levels;
  }

  /// The columns, such as a block or a stimulus, within whose levels no value of the counter repeats.
  Indices find_counted_columns() const {
    std::map<double, std::size_t> repeat_counts;
    std::size_t max_repeat_count = 0;
    for (const double value : get_values(counter_))
      max_repeat_count = std::max(max_repeat_count, ++repeat_counts[value]);
    const auto is_counted = [&](std::size_t column) {
      const auto levels = split_counter(column, max_repeat_count + max_repeat_count / 2);
      const auto is_unique = [](const auto& level) {
        return count_distinct(level.second) == level.second.size();
      };
      return !levels.empty() && std::ranges::all_of(levels, is_unique);
    };
    if (const std::optional<std::size_t> block = events_.find_column("block"); block && is_counted(*block))
      return {*block};
    Indices columns;
    if (has_plausible_pattern(get_values(counter_))) return columns;
    for (std::size_t column = 0; column < events_.get_names().size(); ++column) {
      // A column that cannot be decoded is an error only where the config uses it.
      ErrorCollector().try_action([&] {
        if (is_counted(column)) columns.push_back(column);
      });
    }
    return columns;
  }

  bool is_ascending_within(std::size_t column) const {
    return std::ranges::all_of(split_counter(column, events_.get_row_count()),
                               [](const auto& level) { return std::ranges::is_sorted(level.second); });
  }

  /// Whether a counter with repeated values fits the current order.
  bool is_counter_consistent() const {
    const Indices columns = find_counted_columns();
    if (columns.empty()) return has_plausible_pattern(get_values(counter_));
    return std::ranges::any_of(columns, [&](std::size_t column) { return is_ascending_within(column); });
  }

  /// The first trial of each sequence of trials with one value of the column.
  Indices find_block_starts(std::size_t column) const {
    Indices starts;
    for (const std::size_t trial : order_) {
      if (starts.empty() || get_cell(column, trial) != get_cell(column, starts.back()))
        starts.push_back(trial);
    }
    return starts;
  }

  bool is_contiguous(std::size_t column) const {
    std::set<std::string> labels;
    return std::ranges::all_of(find_block_starts(column), [&](std::size_t trial) {
      return labels.insert(get_cell(column, trial)).second;
    });
  }

  bool is_block_column(std::size_t column) const {
    return events_.find_column("block") == column || is_contiguous(column);
  }

  /// For a counter that restarts with each block, where no onset gives the order.
  void sort_within_blocks() {
    if (counter_.values.empty()) return;
    Indices columns = find_counted_columns();
    std::erase_if(columns, [&](std::size_t column) { return !is_block_column(column); });
    if (columns.empty()) {
      if (is_counter_consistent()) return;
      throw make_order_error(
          "ambiguous_order", counter_, "and no column says which block each trial belongs to",
          "name the columns that give the order, as in trials.order_by: [block, trial]; or, if "
          "the rows are in time order, write trials.order_by: row");
    }
    const std::size_t column = columns.front();
    const OrderColumn blocks = rank_blocks(column);
    if (std::ranges::is_sorted(get_values(blocks)) && is_ascending_within(column)) return;
    sort_by(counter_);
    sort_by(blocks);
  }

  /// Blocks keep the order of the rows, since their labels may be identifiers, unless the rows show that they
  /// were sorted as text, reversed or shuffled.
  OrderColumn rank_blocks(std::size_t column) const {
    const std::string& name = events_.get_names()[column];
    const Indices starts = find_block_starts(column);
    std::vector<std::string> labels;
    std::vector<double> numbers;
    labels.reserve(starts.size());
    numbers.reserve(starts.size());
    for (const std::size_t trial : starts)
      numbers.push_back(Value::parse_cell(labels.emplace_back(get_cell(column, trial))).number);
    const bool is_numeric = std::ranges::none_of(numbers, [](double number) { return std::isnan(number); });
    const bool is_ascending = is_ascending_within(column);
    if (!is_contiguous(column)) {
      if (is_numeric && !is_ascending) return read_column({name});
      throw InputError(
          "ambiguous_order", events_.get_header_location(),
          fmt::format("the rows of each \"{}\" are not consecutive, so their order in time is not clear",
                      name),
          fmt::format("write trials.order_by: [{}, {}]; or, if the rows are in time order, "
                      "trials.order_by: row",
                      name, counter_.name));
    }
    const bool is_reversed = !is_ascending && std::ranges::is_sorted(numbers, std::greater());
    if (is_numeric && events_.find_column("block") == column &&
        (std::ranges::is_sorted(labels) || is_reversed))
      return read_column({name});
    OrderColumn ranks{name, std::vector<double>(events_.get_row_count())};
    for (std::size_t trial = 0; trial < events_.get_row_count(); ++trial)
      ranks.values[trial] = double(std::ranges::upper_bound(starts, trial) - starts.begin());
    return ranks;
  }

  /// An error at the first trial whose value in `column` is below that of the trial before it.
  InputError make_order_error(const std::string& kind, const OrderColumn& column,
                              const std::string& consequence, const std::string& remedy) const {
    const std::vector<double> values = get_values(column);
    const std::size_t index = find_descents(values).front();
    return {kind, events_.get_location(get_trials(column)[index]),
            fmt::format("\"{}\" goes back from {} to {} here, {}", column.name, values[index - 1],
                        values[index], consequence),
            remedy};
  }

  InputError make_conflict_error(const OrderColumn& column, const OrderColumn& sort_column) const {
    return make_order_error(
        "inconsistent_order", column,
        fmt::format("in the order of \"{}\", so the two columns disagree on the order of the trials",
                    sort_column.name),
        fmt::format("correct the cells, or name the column that is right, as in trials.order_by: {}",
                    onset_.name));
  }

  io::Table events_;
  std::vector<bool> missed_;
  bool has_one_clock_;
  Indices order_;
  OrderColumn onset_;
  OrderColumn counter_;
};

}  // namespace

std::vector<std::size_t> infer_trial_order(io::Table events, std::vector<bool> missed, bool has_one_clock) {
  return RunOrder(std::move(events), std::move(missed), has_one_clock).find_order();
}

}  // namespace deltabold
