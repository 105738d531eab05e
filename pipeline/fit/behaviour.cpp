#include "pipeline/fit/behaviour.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/analysis/fit/behaviour_simulation.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/fit/measures_scope.hpp"
#include "pipeline/fit/result_tables.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::BehaviourMeanRow;
using analysis::BehaviourSubjectRow;

analysis::BehaviourSummary summarise_entry(const Study& study, const Entry<BehaviourConfig>& entry) {
  const BehaviourConfig& config = entry.value;
  return analysis::summarise_behaviour({entry.name, entry.location, config.mean, config.where, config.by,
                                        config.get_location("by"), config.count},
                                       study.subjects.size(), make_trial_scope_factory(study));
}

/// Appends the rows' labels under `headings`, except the columns that `table` already has, then their fields.
template <class Row>
void append_labelled_rows(io::Table& table, const std::vector<std::string>& headings,
                          const std::vector<Row>& rows) {
  for (std::size_t index = 0; index < headings.size(); ++index) {
    if (std::ranges::count(table.get_names(), headings[index]) > 0) continue;
    std::vector<std::string> labels(rows.size());
    std::ranges::transform(rows, labels.begin(), [&](const Row& row) { return row.labels[index]; });
    table.set_column(headings[index], std::move(labels));
  }
  append_columns(table, io::make_table(rows));
}

void write_summary(const Study& study, const Entry<BehaviourConfig>& entry,
                   const analysis::BehaviourResult& result, StepWriter& writer) {
  const std::vector<std::string> headings = make_level_headings(study, entry.value);
  io::Table subjects = make_subject_columns(study, result.subjects);
  append_labelled_rows(subjects, headings, result.subjects);
  for (std::size_t source = 0; source < result.sources.size(); ++source) {
    std::vector<double> values(result.subjects.size());
    std::ranges::transform(result.subjects, values.begin(),
                           [&](const BehaviourSubjectRow& row) { return row.means[source]; });
    subjects.set_column(result.sources[source], values);
  }
  io::Table means;
  append_labelled_rows(means, headings, result.means);
  const std::string stem = "behaviour/" + bids::make_file_label(entry.name);
  writer.write_table(stem + ".tsv", subjects);
  writer.write_table(stem + "_mean.tsv", means);
}

/// The columns of the subjects' table that depend on neither the study nor the config.
std::vector<std::string> list_fixed_subject_columns() {
  return {io::find_field(&BehaviourSubjectRow::n_trials).name, analysis::observed_source};
}

/// Each model's name is a column of the subjects' table.
void check_model_names(const Study& study) {
  const io::Table reserved_columns = make_subject_table(study, list_fixed_subject_columns());
  for (const auto& model : study.config.models) {
    if (std::ranges::count(reserved_columns.get_names(), model.name) == 0) continue;
    throw InputError(
        "ambiguous_name", model.location,
        fmt::format("the model name \"{}\" is a reserved column of the behaviour tables", model.name),
        "give the model another name");
  }
}

}  // namespace

std::vector<std::string> make_level_headings(const Study& study, const BehaviourConfig& config) {
  const std::vector<std::string> fixed = list_fixed_subject_columns();
  std::set<std::string> taken(fixed.begin(), fixed.end());
  for (const auto& field : BehaviourMeanRow::list_fields()) taken.insert(field.name);
  for (const auto& model : study.config.models) taken.insert(model.name);
  // If `dataset.session` names another column, the events' column `session` may have another meaning.
  const std::string& session = study.config.dataset.session;
  if (study.has_separate_sessions() && !session.empty() && session != "session") taken.insert("session");
  std::vector<std::string> headings;
  for (const expr::Expression& expression : config.by) {
    std::string& heading = headings.emplace_back(expression.get_source());
    while (!taken.insert(heading).second) heading = fmt::format("({})", heading);
  }
  return headings;
}

NamedValues summarise_observed_behaviour(const Study& study) {
  check_names(study.config.behaviour);
  if (!study.config.behaviour.empty()) check_model_names(study);
  NamedValues values;
  ErrorCollector errors;
  for (const auto& entry : study.config.behaviour) {
    errors.try_action([&] { summarise_entry(study, entry).append_measures(values); });
  }
  errors.throw_errors();
  return values;
}

void write_behaviour(const Study& study, std::span<const ModelSetup> setups,
                     std::span<const analysis::FittedModel> models, Outputs& outputs) {
  Fingerprint fits;
  for (const ModelSetup& setup : setups) {
    fits.add_text(setup.name)
        .add_text(setup.compute_fingerprint(study).get_digest())
        .add_number(setup.simulation_count);
  }
  const std::vector<SubjectId> subjects = list_subject_ids(study);
  const auto list_input_sources = [&](const std::string& input) {
    return find_trial_input(input, study, study.subjects.front()).value_or(expr::Expression()).list_names();
  };
  const analysis::BehaviourInputs behaviour_inputs{subjects, models, make_trial_scope_factory(study),
                                                   list_input_sources};
  for (const auto& entry : study.config.behaviour) {
    const analysis::BehaviourSummary summary = summarise_entry(study, entry);
    Fingerprint inputs = fits;
    inputs.add_settings(entry.value.get_resolved_node());
    for (std::size_t subject = 0; subject < study.subjects.size(); ++subject) {
      std::string cells = study.subjects[subject].get_name();
      for (const bool missed : study.subjects[subject].trials.missed) cells += missed ? '1' : '0';
      for (const auto& column : summary.columns[subject])
        cells += "\n" + join_strings(expr::format_labels(column.second), "\t");
      inputs.add_text(cells);
    }
    outputs.run_step({Stage::fit, "behaviour " + entry.name}, inputs, [&](StepWriter& writer) {
      Diagnostics diagnostics;
      write_summary(study, entry, analysis::simulate_behaviour(summary, behaviour_inputs, diagnostics),
                    writer);
      for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
    });
  }
}

}  // namespace deltabold::pipeline
