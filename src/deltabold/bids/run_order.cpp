#include "deltabold/bids/run_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <regex>

#include "deltabold/core/error.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::bids {
namespace {

/// A session, or a run within one session.
struct Item {
  /// "sub-01_ses-a", or a run's stem.
  std::string name;
  std::filesystem::path events_file;
  /// The session label or run number.
  std::string label;
  /// Equal for items that differ only in a number, which then states their order.
  std::string series;
  /// Indices into the participant's runs; the first is the row order in a single table.
  std::vector<std::size_t> run_indices;
  std::vector<AcquisitionTime> times;
  /// The first entry of OrderSpec::entries that matches, and whether that entry includes `label`.
  std::size_t entry_index = 0;
  bool is_label_listed = false;
};

/// -1 if `a` is less, 1 if `b` is less, and otherwise 0.
template <class T>
int compare_values(const T& a, const T& b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

int compare_naturally(const std::string& a, const std::string& b) {
  return is_natural_less(a, b) ? -1 : is_natural_less(b, a) ? 1 : 0;
}

std::string remove_digits(std::string text) {
  std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return text;
}

/// Times of day without dates are comparable only within a session.
int compare_times(const AcquisitionTime& a, const AcquisitionTime& b, bool is_same_session) {
  if (a.day && b.day && a.day != b.day) return compare_values(*a.day, *b.day);
  const bool is_same_day = a.day == b.day && (a.day || is_same_session);
  return is_same_day && a.second && b.second ? compare_values(*a.second, *b.second) : 0;
}

/// Orders the sessions of a participant, or the runs of a session, from pairwise constraints.
class ItemSorter {
 public:
  ItemSorter(std::vector<Item> items, const OrderSpec& spec, bool are_sessions)
      : items_(std::move(items)), spec_(spec), are_sessions_(are_sessions) {
    std::ranges::stable_sort(items_, [&](const Item& a, const Item& b) {
      if (a.entry_index != b.entry_index) return a.entry_index < b.entry_index;
      return !spec.is_single_table && is_natural_less(a.label, b.label);
    });
  }

  /// Where no result depends on it, `dataset.order` and then the labels decide, without any check.
  std::vector<Item> sort_items(bool is_required) const {
    if (!is_required) return items_;
    const std::size_t count = items_.size();
    std::vector<std::vector<std::size_t>> successors(count);
    std::vector<std::size_t> predecessor_counts(count);
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = a + 1; b < count; ++b) {
        const int order = compare_items(items_[a], items_[b]);
        if (order == 0) continue;
        successors[order < 0 ? a : b].push_back(order < 0 ? b : a);
        ++predecessor_counts[order < 0 ? b : a];
      }
    }
    std::vector<std::size_t> ready;
    for (std::size_t i = 0; i < count; ++i) {
      if (predecessor_counts[i] == 0) ready.push_back(i);
    }
    std::vector<Item> sorted;
    while (!ready.empty()) {
      if (ready.size() > 1) throw make_undetermined_error(items_[ready[0]], items_[ready[1]]);
      const std::size_t next = ready.back();
      ready.pop_back();
      sorted.push_back(items_[next]);
      for (const std::size_t successor : successors[next]) {
        if (--predecessor_counts[successor] == 0) ready.push_back(successor);
      }
    }
    if (sorted.size() == count) return sorted;
    throw InputError("conflicting_order", spec_.location,
                     "acq_time, the labels and dataset.order do not fit one chronological order",
                     format_listing_remedy(), {items_[0].name});
  }

 private:
  /// Session labels state an order as "day1" and "day2" or "a" and "b" do, but not as "pre" and "post".
  int compare_labels(const Item& a, const Item& b) const {
    if (spec_.is_single_table) return compare_values(a.run_indices[0], b.run_indices[0]);
    const bool are_comparable = are_sessions_
                                    ? a.series == b.series || (a.label.size() == 1 && b.label.size() == 1)
                                    : !a.label.empty() && !b.label.empty();
    if (!are_comparable) return 0;
    const std::optional<double> first = parse_number(a.label), second = parse_number(b.label);
    return first && second ? compare_values(*first, *second) : compare_naturally(a.label, b.label);
  }

  int compare_items(const Item& a, const Item& b) const {
    int by_time = 0;
    SourceLocation time_location;
    for (std::size_t i = 0; i < a.times.size(); ++i) {
      const int order = compare_times(a.times[i], b.times[i], !are_sessions_);
      if (order * by_time < 0)
        throw make_conflict_error(time_location, "the scans tables", by_time, "the sessions table", a, b, "");
      if (order == 0) continue;
      by_time = order;
      time_location = a.times[i].location;
    }
    const int by_label = compare_labels(a, b), by_entry = compare_values(a.entry_index, b.entry_index);
    // An entry such as dir-AP says nothing about the run numbers, so it only breaks their ties.
    const bool are_both_listed = std::max(a.entry_index, b.entry_index) < spec_.entries.size();
    if (by_entry != 0 && are_both_listed && (by_label == 0 || (a.is_label_listed && b.is_label_listed))) {
      if (by_time * by_entry >= 0) return by_entry;
      throw make_conflict_error(time_location, "acq_time", by_time, "dataset.order", a, b,
                                "correct dataset.order; or ");
    }
    const std::string labels = spec_.is_single_table ? "the rows of the events table"
                               : are_sessions_       ? "the session labels"
                                                     : "the run numbers";
    if (by_time * by_label < 0 && (a.series == b.series || spec_.is_single_table)) {
      throw make_conflict_error(time_location, "acq_time", by_time, labels, a, b,
                                "if acq_time is right, " + format_listing_remedy() + "; or ");
    }
    if (by_time != 0) return by_time;
    // A session that is listed alone is the first one.
    if (by_entry * by_label < 0 && !(are_sessions_ && !are_both_listed)) {
      throw InputError("conflicting_order", spec_.location,
                       format_conflict("dataset.order", by_entry, labels, a, b), format_listing_remedy());
    }
    return by_entry != 0 ? by_entry : by_label;
  }

  /// Lists every item, by acquisition time and then by run number.
  std::string format_listing_remedy() const {
    std::vector<const Item*> items;
    items.reserve(items_.size());
    for (const Item& item : items_) items.push_back(&item);
    const auto get_key = [](const Item* item) {
      const auto is_known = [](const AcquisitionTime& time) { return time.day || time.second; };
      const auto time = std::ranges::find_if(item->times, is_known);
      return time == item->times.end() ? std::pair(0, 0.0)
                                       : std::pair(time->day.value_or(0), time->second.value_or(0));
    };
    if (!are_sessions_) std::ranges::stable_sort(items, is_natural_less, &Item::label);
    std::ranges::stable_sort(items, {}, get_key);
    const bool has_times = get_key(items.front()) != get_key(items.back());
    std::vector<std::string> names;
    for (const Item* item : items) {
      // Acquisition times concern one participant, whereas a naming scheme concerns all.
      Entities entities = parse_name(item->name).entities;
      entities.erase("task");
      if (!has_times) entities.erase("sub");
      names.push_back(entities.empty() ? item->name : format_stem(entities));
    }
    return fmt::format("list the {} in chronological order, as in dataset.order: [{}]",
                       are_sessions_ ? "sessions" : "runs", join_strings(names));
  }

  static std::string format_conflict(const std::string& source, int order, const std::string& other_source,
                                     const Item& a, const Item& b) {
    return fmt::format("by {}, {} came first and {} later, but by {} the order is the reverse", source,
                       (order < 0 ? a : b).name, (order < 0 ? b : a).name, other_source);
  }

  static InputError make_conflict_error(const SourceLocation& location, const std::string& source, int order,
                                        const std::string& other_source, const Item& a, const Item& b,
                                        const std::string& remedy_prefix) {
    return {"conflicting_order", location, format_conflict(source, order, other_source, a, b),
            remedy_prefix + "correct the table; or set dataset.acq_time: ignore"};
  }

  InputError make_undetermined_error(const Item& a, const Item& b) const {
    return {"undetermined_order",
            {b.events_file},
            fmt::format("learning depends on whether {} or {} came first", a.name, b.name),
            fmt::format("{}; or {}", format_listing_remedy(),
                        are_sessions_ ? "set reset: session in each model"
                                      : "select one of them with dataset.entities")};
  }

  std::vector<Item> items_;
  const OrderSpec& spec_;
  bool are_sessions_;
};

Item make_run_item(const RunRecord& run, std::size_t index, const OrderSpec& spec) {
  Entities series = run.entities;
  series.erase("run");
  const auto matches_run = [&](const Entities& entry) {
    return entry.size() > entry.count("sub") + entry.count("ses") && has_all_entities(run.entities, entry);
  };
  const auto entry = std::ranges::find_if(spec.entries, matches_run);
  return {format_stem(run.entities),
          run.events_file,
          get_entity(run.entities, "run"),
          format_stem(series),
          {index},
          {run.scan_time},
          std::size_t(entry - spec.entries.begin()),
          entry != spec.entries.end() && (entry->contains("run") || !run.entities.contains("run"))};
}

Item make_session_item(const std::vector<RunRecord>& runs, const std::vector<std::size_t>& indices,
                       const OrderSpec& spec) {
  const RunRecord& first = runs[indices[0]];
  const std::string label = get_entity(first.entities, "ses");
  const auto matches_session = [&](const Entities& entry) {
    return entry.contains("ses") && std::ranges::any_of(indices, [&](std::size_t i) {
             return has_all_entities(runs[i].entities, entry);
           });
  };
  AcquisitionTime earliest;
  for (const std::size_t i : indices) {
    if (!earliest.day || compare_times(runs[i].scan_time, earliest, true) < 0) earliest = runs[i].scan_time;
  }
  return {format_stem({{"sub", get_entity(first.entities, "sub")}, {"ses", label}}),
          first.events_file,
          label,
          remove_digits(label),
          indices,
          {earliest, first.session_time},
          std::size_t(std::ranges::find_if(spec.entries, matches_session) - spec.entries.begin()),
          true};
}

}  // namespace

std::optional<AcquisitionTime> parse_acquisition_time(std::string_view text) {
  constexpr std::size_t max_length = 64;
  constexpr double seconds_per_day = 86'400;
  static const std::regex pattern(R"((?:(\d{4})-(\d\d)-(\d\d))?[T ]?)"
                                  R"((?:(\d\d?):(\d\d)(?::(\d\d?(?:\.\d+)?))?(?:Z|([+-])(\d\d):?(\d\d))?)?)");
  std::match_results<std::string_view::const_iterator> match;
  if (text.size() > max_length || !std::regex_match(text.begin(), text.end(), match, pattern) ||
      (!match[1].matched && !match[4].matched))
    return std::nullopt;
  const auto get_number = [&](int group) { return parse_number(match[group].str()).value_or(0); };
  AcquisitionTime time;
  if (match[4].matched) {
    const double utc_offset = (match[7] == "-" ? -60 : 60) * (60 * get_number(8) + get_number(9));
    time.second = 3600 * get_number(4) + 60 * get_number(5) + get_number(6) - utc_offset;
  }
  if (!match[1].matched) return time;
  const std::chrono::year_month_day date =
      std::chrono::year(int(get_number(1))) / int(get_number(2)) / int(get_number(3));
  if (!date.ok()) return std::nullopt;
  const double day_offset = std::floor(time.second.value_or(0) / seconds_per_day);
  time.day = int(std::chrono::sys_days(date).time_since_epoch().count()) + int(day_offset);
  if (time.second) *time.second -= day_offset * seconds_per_day;
  return time;
}

std::vector<std::size_t> sort_runs(const std::vector<RunRecord>& runs, const OrderSpec& spec) {
  std::map<std::string, std::vector<std::size_t>> indices_by_session;
  for (std::size_t i = 0; i < runs.size(); ++i)
    indices_by_session[get_entity(runs[i].entities, "ses")].push_back(i);
  std::vector<Item> sessions;
  sessions.reserve(indices_by_session.size());
  for (const auto& [label, indices] : indices_by_session)
    sessions.push_back(make_session_item(runs, indices, spec));
  std::ranges::sort(sessions, {}, &Item::run_indices);

  std::vector<std::size_t> sorted;
  for (const Item& session :
       ItemSorter(std::move(sessions), spec, true).sort_items(spec.requires_session_order)) {
    std::vector<Item> items;
    items.reserve(session.run_indices.size());
    for (const std::size_t i : session.run_indices) items.push_back(make_run_item(runs[i], i, spec));
    for (const Item& run : ItemSorter(std::move(items), spec, false).sort_items(spec.requires_run_order))
      sorted.push_back(run.run_indices[0]);
  }
  return sorted;
}

}  // namespace deltabold::bids
