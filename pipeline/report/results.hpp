#pragma once

#include <optional>

#include "deltabold/figures/charts.hpp"
#include "pipeline/regressors/effects.hpp"
#include "pipeline/report/content.hpp"
#include "pipeline/report/participants.hpp"

namespace deltabold::pipeline {

/// What the stages have left, for the chapters to read. Stale files count as absent. Safe on threads.
class Results {
 public:
  Results(const Study& source_study, const ModelValues& model_values, const Outputs& step_outputs);

  /// Empty if there is no such table.
  Rows load_table(const std::filesystem::path& relative) const;
  /// The selected subjects' tables as one, with participant_id and session in front.
  Rows stack_tables(const std::function<std::filesystem::path(const Subject&)>& path_of) const;

  /// The subject that a row's participant_id and session stand for, or else that participant's first.
  const Subject& find_row_subject(const Rows& rows, std::size_t row) const;
  Rows select_group(const Rows& rows, std::size_t group) const;
  /// A sample for each group that has rows. Their names begin with `prefix`.
  std::vector<figures::Sample> make_group_samples(const Rows& rows, const ColumnName& column,
                                                  const std::string& prefix = "") const;

  const Study& study;
  const Config& config;
  const ModelValues& values;
  const Outputs& outputs;
  const Groups groups;
  const std::size_t example;

 private:
  std::map<std::pair<std::string, std::string>, std::size_t> subjects_;
};

/// A subject's first-level file for the first design that has events, such as "mask.nii.gz".
std::filesystem::path get_first_level_path(const Study& study, const Subject& subject,
                                           const std::string& suffix);

/// A JSON file's values as text, by JSON pointer. Empty if it cannot be read.
std::map<std::string, std::string> read_json_values(const std::filesystem::path& file);

/// A column of the rows, with their participants.
figures::Sample make_plot_sample(const Rows& rows, const ColumnName& column, const std::string& name,
                                 std::size_t colour);

/// The columns that say whose row it is, followed by `others`.
std::vector<Column> prepend_participant_columns(const std::vector<Column>& others);

/// A column of yes and no, which is left out where no row says yes.
Column make_flag_column(const Rows& rows, const ColumnName& name, const std::string& heading);

/// False for the plain response to an event in a design that has modulators, which is seldom the question.
bool is_of_interest(const Config& config, const Effect& effect);

/// " (where ...)", or nothing for no condition.
std::string format_where_clause(const expr::Expression& condition);

/// "p = 0.0123".
std::string format_statistic(const std::string& name, double value, Column::Format format = Column::number);

}  // namespace deltabold::pipeline
