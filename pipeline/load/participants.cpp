#include "pipeline/load/participants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "deltabold/bids/layout.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/load/subjects.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using expr::Value;

/// In order of preference.
constexpr std::array<std::string_view, 8> id_columns{"participant_id", "subject_id", "subject", "participant",
                                                     "subjid",         "subj",       "sub",     "id"};

std::optional<std::size_t> find_session_column(const io::Table& table) {
  const std::optional<std::size_t> column = table.find_column("session_id");
  return column ? column : table.find_column("session");
}

/// Folds the cells of one subject into the value that they share.
class CommonValue {
 public:
  CommonValue(const Subject& subject, std::string column) : subject_(subject), column_(std::move(column)) {}

  void add_row(const io::Table& table, std::size_t row) {
    const Value value = Value::parse_cell(table.get_cells(column_)[row]);
    if (value_.is_missing()) value_ = value;
    if (value.is_missing() || value == value_) return;
    throw InputError(
        "inconsistent_data", table.get_location(row),
        fmt::format("\"{}\" is used as one value per participant, but {} has both {} and {}", column_,
                    subject_.get_name(), value_.text, value.text),
        "use a column that is constant within each participant, or summarise this one under behaviour");
  }
  const Value& get_value() const { return value_; }

 private:
  const Subject& subject_;
  std::string column_;
  Value value_;
};

std::optional<Value> find_events_value(const Subject& subject, const std::string& name) {
  if (!has_events_column(subject, name)) return std::nullopt;
  CommonValue common(subject, name);
  for (const Run& run : subject.runs) {
    for (std::size_t row = 0; row < run.events.get_row_count(); ++row) common.add_row(run.events, row);
  }
  return common.get_value();
}

std::optional<expr::Column> find_participant_column(const Study& study, const std::string& name) {
  expr::Column column;
  std::vector<std::string> without;
  ErrorCollector errors;
  for (const Subject& subject : study.subjects) {
    std::optional<Value> value;
    errors.try_action([&] { value = find_participant_value(study, subject, subject.session, name); });
    if (!value) value = find_events_value(subject, name);
    if (!value) without.push_back(subject.get_name());
    column.push_back(value.value_or(Value()));
  }
  errors.throw_errors();
  if (without.size() == study.subjects.size()) return std::nullopt;
  if (without.empty()) return column;
  throw InputError(
      "missing_column", study.config.dataset.get_location(),
      fmt::format("the tables of {} have no column \"{}\"", format_truncated_list(without), name),
      "add it, or exclude these participants");
}

}  // namespace

std::size_t find_id_column(const io::Table& table) {
  for (const std::string_view name : id_columns) {
    if (const std::optional<std::size_t> column = table.find_column(name)) return *column;
  }
  return 0;
}

bool is_participant_id_column(const std::string& column) {
  return std::ranges::count(id_columns, to_lower(column)) > 0;
}

std::optional<Value> find_participant_value(const Study& study, const Subject& subject,
                                            const std::string& session, const std::string& name) {
  if (name == "participant_id") return Value{not_available, subject.get_id()};
  if (name == "session" && !session.empty()) return Value::parse_cell(session);
  if (subject.sessions_table && subject.sessions_table->find_column(name)) {
    const io::Table& table = *subject.sessions_table;
    const bids::LabelIndex session_index({session}, "ses");
    CommonValue common(subject, name);
    for (std::size_t row = 0; row < table.get_row_count(); ++row) {
      if (session.empty() ||
          session_index.find_label(table.get_column(find_session_column(table).value_or(0))[row]))
        common.add_row(table, row);
    }
    return common.get_value();
  }
  if (!study.participants || !study.participants->find_column(name)) return std::nullopt;
  if (subject.participants_row)
    return Value::parse_cell(study.participants->get_cells(name)[*subject.participants_row]);
  if (!subject.is_selected) return Value();
  throw InputError("insufficient_data", {study.participants->get_file()},
                   fmt::format("there is no row for {}, whose \"{}\" is needed", subject.get_name(), name),
                   "add the row, or list the participant under dataset.exclude with the reason");
}

expr::Scope make_participant_scope(const Study& study) {
  expr::Scope scope{.row_count = study.subjects.size()};
  scope.find_column = [&study](const std::string& name) { return find_participant_column(study, name); };
  scope.list_names = [&study] {
    std::set<std::string> names{"participant_id"};
    const Subject& subject = study.subjects[0];
    if (study.has_separate_sessions()) names.insert("session");
    for (const std::optional<io::Table>* table : {&study.participants, &subject.sessions_table}) {
      if (*table) names.insert((*table)->get_names().begin(), (*table)->get_names().end());
    }
    return std::vector(names.begin(), names.end());
  };
  scope.get_location = [&study](std::size_t row) {
    const Subject& subject = study.subjects[row];
    if (!subject.participants_row) return SourceLocation{subject.get_name()};
    return SourceLocation{fmt::format("{} ({})",
                                      study.participants->get_location(*subject.participants_row).to_string(),
                                      subject.get_name())};
  };
  for (const Subject& subject : study.subjects) scope.excluded_from_summaries.push_back(!subject.is_selected);
  return scope;
}

std::vector<std::optional<std::size_t>> match_subject_rows(const io::Table& table, const Study& study) {
  const std::vector<std::string>& ids = table.get_column(find_id_column(table));
  const std::optional<std::size_t> sessions =
      study.has_separate_sessions() ? find_session_column(table) : std::nullopt;
  std::multimap<std::string, std::size_t> subjects;
  for (std::size_t i = 0; i < study.subjects.size(); ++i) subjects.emplace(study.subjects[i].label, i);
  const bids::LabelIndex index(list_subject_labels(study.subjects), "sub");
  std::vector<std::optional<std::size_t>> rows(study.subjects.size());
  for (std::size_t row = 0; row < table.get_row_count(); ++row) {
    const auto [first, last] = subjects.equal_range(index.find_label(ids[row]).value_or(""));
    for (auto entry = first; entry != last; ++entry) {
      const Subject& subject = study.subjects[entry->second];
      if (sessions &&
          !bids::LabelIndex({subject.session}, "ses").find_label(table.get_column(*sessions)[row]))
        continue;
      if (const std::optional<std::size_t> earlier = std::exchange(rows[entry->second], row)) {
        throw InputError(
            "inconsistent_data", table.get_location(row),
            fmt::format("{} is here and on line {}", subject.get_name(), table.get_location(*earlier).line),
            "keep one row for each participant, or for each of their separate sessions");
      }
    }
  }
  return rows;
}

io::Table make_subject_table(const Study& study, const std::vector<std::string>& columns) {
  std::vector<std::string> names{"participant_id"};
  if (study.has_separate_sessions()) names.emplace_back("session");
  names.insert(names.end(), columns.begin(), columns.end());
  return io::Table(std::move(names));
}

void add_subject_row(io::Table& table, const Subject& subject, std::vector<io::Cell> cells) {
  if (table.get_names().size() == cells.size() + 2)
    cells.insert(cells.begin(), subject.session.empty() ? "n/a" : subject.session);
  cells.insert(cells.begin(), subject.get_id());
  table.add_row(std::move(cells));
}

void attach_participants(Study& study) {
  const DatasetConfig& dataset = study.config.dataset;
  const auto get_bids_path = [&](const fs::path& name) {
    return !dataset.bids.empty() && bids::is_listed(dataset.bids / name);
  };
  for (Subject& subject : study.subjects) {
    const fs::path sessions =
        fs::path(subject.get_directory_name()) / (subject.get_directory_name() + "_sessions.tsv");
    if (get_bids_path(sessions)) subject.sessions_table = io::read_table(dataset.bids / sessions);
  }
  if (dataset.participants.empty() && !get_bids_path("participants.tsv")) return;
  study.participants =
      io::read_table(dataset.participants.empty() ? dataset.bids / "participants.tsv" : dataset.participants);
  const std::vector<std::optional<std::size_t>> rows = match_subject_rows(*study.participants, study);
  for (std::size_t i = 0; i < rows.size(); ++i) study.subjects[i].participants_row = rows[i];
}

}  // namespace deltabold::pipeline
