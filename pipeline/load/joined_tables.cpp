#include "pipeline/load/joined_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/core/text.hpp"
#include "pipeline/load/participants.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

/// The same for "run-01", "01" and "1".
std::string normalise_key(const std::string& column, const std::string& cell) {
  const std::string name = to_lower(column);
  return expr::Value::parse_cell(
             name == "run" || name == "session" ? bids::remove_prefix(cell, name.substr(0, 3)) : cell)
      .get_label();
}

}  // namespace

JoinedTable::JoinedTable(const Entry<JoinedTableConfig>& config, const Study& study)
    : config_(config), table_(io::read_table(config.value.file)), columns_(config.value.by) {
  const auto id = std::ranges::find_if(columns_, is_participant_id_column);
  by_participant_ = id != columns_.end();
  const std::vector<std::string> ids =
      by_participant_ ? table_.get_cells(*id) : std::vector<std::string>(table_.get_row_count());
  if (by_participant_) columns_.erase(id);
  const bids::LabelIndex index(list_subject_labels(study.subjects), "sub");

  for (std::size_t row = 0; row < table_.get_row_count(); ++row) {
    const std::optional<std::string> label = by_participant_ ? index.find_label(ids[row]) : "";
    if (!label) continue;
    Key key;
    for (const std::string& column : columns_)
      key.push_back(normalise_key(column, table_.get_cells(column)[row]));
    if (const auto [earlier, is_new] = rows_[*label].emplace(key, row); !is_new) {
      throw InputError("inconsistent_data", table_.get_location(row),
                       fmt::format("{} is here and on line {}", describe_key(key),
                                   table_.get_location(earlier->second).line),
                       "add the columns that tell these rows apart to \"by\"");
    }
  }
}

std::string JoinedTable::describe_key(const Key& key) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < key.size(); ++i) parts.push_back(columns_[i] + " " + key[i]);
  return parts.empty() ? "the same key" : deltabold::join_strings(parts);
}

std::vector<std::size_t> JoinedTable::join_columns(const Study& study, Subject& subject) const {
  const auto subject_rows = rows_.find(by_participant_ ? subject.label : "");
  if (subject_rows == rows_.end()) {
    throw InputError("inconsistent_data", {table_.get_file()},
                     fmt::format("there are no rows for {}", subject.get_id()),
                     "add them, or exclude the participant");
  }
  std::vector<expr::Column> keys;
  keys.reserve(columns_.size());
  for (const std::string& column : columns_) {
    keys.push_back(evaluate_trial_values(
        expr::Expression::make_column_reference(column, config_.value.get_location("by")), study, subject));
  }
  Trials& trials = subject.trials;
  std::vector<std::size_t> rows(trials.size(), expr::no_row);
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    Key key;
    for (std::size_t i = 0; i < keys.size(); ++i)
      key.push_back(normalise_key(columns_[i], keys[i][trial].get_label()));
    if (const auto match = subject_rows->second.find(key); match != subject_rows->second.end()) {
      rows[trial] = match->second;
    } else if (!trials.missed[trial]) {
      throw InputError(
          "inconsistent_data", make_trial_scope(study, subject).get_location(trial),
          fmt::format("{} has no row for {}, {}", table_.get_file(), subject.get_id(), describe_key(key)),
          "give it a row for every answered trial, numbered as in the events, with missed trials counted");
    }
  }
  for (std::size_t column = 0; column < table_.get_names().size(); ++column) {
    expr::Column& values = trials.joined[config_.name + "." + table_.get_names()[column]];
    for (const std::size_t row : rows)
      values.push_back(row == expr::no_row ? expr::Value()
                                           : expr::Value::parse_cell(table_.get_column(column)[row]));
  }
  return rows;
}

void JoinedTable::require_all_rows_used(const Study& study,
                                        const std::vector<std::vector<std::size_t>>& used) const {
  if (!by_participant_) return;
  std::set<std::size_t> all;
  for (const std::vector<std::size_t>& rows : used) all.insert(rows.begin(), rows.end());
  const std::size_t session = std::ranges::find(columns_, "session", to_lower) - columns_.begin();
  for (const Subject& subject : study.subjects) {
    for (const auto& [key, row] : rows_.at(subject.label)) {
      const bool of_another_session = !subject.session.empty() && session < key.size() &&
                                      key[session] != normalise_key("session", subject.session);
      if (of_another_session || all.contains(row)) continue;
      throw InputError("inconsistent_data", table_.get_location(row),
                       fmt::format("{} has no trial with {}", subject.get_name(), describe_key(key)),
                       "number the trials as in the events, or remove the row");
    }
  }
}

}  // namespace deltabold::pipeline
