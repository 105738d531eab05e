#include "pipeline/fit/given_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/analysis/fit/model_fit.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/config/model_declaration.hpp"
#include "pipeline/load/participants.hpp"

namespace deltabold::pipeline {
namespace {

using learning::Parameter;

bool is_free_by_default(const Parameter& parameter, const ModelTrials& trials) {
  const auto has_freeing_trial = [&](const learning::Trials& subject_trials) {
    return std::ranges::any_of(subject_trials, parameter.freed_by);
  };
  return !parameter.fixed ||
         (parameter.freed_by && std::ranges::any_of(trials.by_subject, has_freeing_trial));
}

void set_for_all_subjects(ModelSetup& setup, std::size_t parameter, double value) {
  for (std::vector<double>& values : setup.given) values[parameter] = value;
}

/// Whether a column of a table of estimates describes the fit or a parameter, as `loglik` and `alpha_sd` do.
bool is_fit_column(const std::string& column, const learning::Model& model) {
  static const std::set<std::string> names{"session_id",     "loglik",  "log_lik", "loglikelihood",
                                           "log_likelihood", "ll",      "lp__",    "waic",
                                           "looic",          "column_1"};
  static const std::set<std::string> statistics{"sd",      "se",   "sem",   "mean",  "median",
                                                "low",     "high", "lower", "upper", "ci_low",
                                                "ci_high", "rhat", "ess"};
  const std::string name = to_lower(column);
  return names.contains(name) || analysis::is_fit_measure(name) || is_participant_id_column(name) ||
         std::ranges::any_of(model.parameters, [&](const Parameter& parameter) {
           const std::string prefix = to_lower(parameter.name) + "_";
           return name + "_" == prefix ||
                  (name.starts_with(prefix) && statistics.contains(name.substr(prefix.size())));
         });
}

/// Estimates of a parameter that the model lacks mean that the table comes from another model.
void warn_of_unused_columns(const Study& study, const io::Table& table, const ModelSetup& setup) {
  std::vector<std::string> unused;
  for (std::size_t index = 0; index < table.get_names().size(); ++index) {
    const std::string& name = table.get_names()[index];
    const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
    if (index != find_id_column(table) && !is_fit_column(name, setup.model) &&
        !(study.participants && study.participants->find_column(name)) &&
        std::ranges::any_of(table.get_column(index), is_number))
      unused.push_back(name);
  }
  if (unused.empty()) return;
  study.add_warning(
      {"unused_column", table.get_header_location(),
       fmt::format("the model {} has no parameter {}, so these values are not used", setup.name,
                   format_truncated_list(unused)),
       fmt::format(
           "rename each column to one of {}, use the model that the table comes from, or remove the column",
           join_strings(setup.model.list_parameter_names()))});
}

void read_given_table(const Study& study, const std::filesystem::path& file, ModelSetup& setup) {
  const io::Table table = io::read_table(file);
  const std::vector<std::optional<std::size_t>> rows = match_subject_rows(table, study);
  warn_of_unused_columns(study, table, setup);
  ErrorCollector errors;
  for (std::size_t subject = 0; subject < rows.size(); ++subject) {
    if (rows[subject]) continue;
    errors.add_error(
        {"inconsistent_data",
         {table.get_file()},
         fmt::format("the parameter table has no row for {}", study.subjects[subject].get_name()),
         "add the row, or list the participant under dataset.exclude with the reason"});
  }
  for (std::size_t index = 0; index < setup.model.parameters.size(); ++index) {
    const Parameter& parameter = setup.model.parameters[index];
    if (std::ranges::count(setup.config->free, parameter.name) > 0) continue;
    if (!table.find_column(parameter.name)) {
      if (!setup.is_free(index)) continue;
      errors.add_error({"missing_column", table.get_header_location(),
                        fmt::format("the parameter table has no column for the parameter {}", parameter.name),
                        fmt::format("add the column, or fit the parameter with free: [{}]", parameter.name)});
      continue;
    }
    const std::vector<double> column = table.get_numbers(parameter.name);
    for (std::size_t subject = 0; subject < rows.size(); ++subject) {
      if (!rows[subject]) continue;
      const double value = setup.given[subject][index] = column[*rows[subject]];
      errors.try_action([&] {
        check_value(parameter, value, table.get_location(*rows[subject]), study.subjects[subject].get_name());
      });
    }
  }
  errors.throw_errors();
}

void read_given_value(const Study& study, const Entry<expr::Expression>& entry, ModelSetup& setup) {
  const std::size_t index = get_parameter_index(setup.model, entry.name, entry.location);
  if (std::ranges::count(setup.config->free, entry.name) > 0) {
    throw InputError("invalid_config", entry.location, fmt::format("{} is both given and free", entry.name),
                     "remove one of the two");
  }
  const std::vector<double> values = expr::evaluate_numbers(entry.value, make_participant_scope(study));
  ErrorCollector errors;
  for (std::size_t subject = 0; subject < values.size(); ++subject) {
    setup.given[subject][index] = values[subject];
    const std::string subject_name =
        entry.value.list_names().empty() ? "" : study.subjects[subject].get_name();
    errors.try_action([&] {
      check_value(setup.model.parameters[index], values[subject], entry.value.get_location(), subject_name);
    });
  }
  errors.throw_errors();
}

/// A value that differs between participants was estimated from their data, here or elsewhere. With one
/// participant, so was each one that a table or a column gives.
int count_imported_parameters(const ModelSetup& setup) {
  const auto* expressions = std::get_if<Named<expr::Expression>>(&setup.config->parameters);
  int count = 0;
  for (std::size_t index = 0; index < setup.model.parameters.size(); ++index) {
    if (setup.is_free(index)) continue;
    const Parameter& parameter = setup.model.parameters[index];
    const auto* entry = expressions == nullptr ? nullptr : find_entry(*expressions, parameter.name);
    const bool is_read = expressions == nullptr ? setup.given.front()[index] != parameter.fixed
                                                : entry != nullptr && !entry->value.list_names().empty();
    const auto is_different = [&](const std::vector<double>& values) {
      return values[index] != setup.given.front()[index];
    };
    count += int(setup.given.size() == 1 ? is_read : std::ranges::any_of(setup.given, is_different));
  }
  return count;
}

}  // namespace

bool is_given(const ModelSetup& setup, const Parameter& parameter) {
  const ModelConfig& config = *setup.config;
  if (std::ranges::count(config.free, parameter.name) > 0) return false;
  if (!is_free_by_default(parameter, setup.trials)) return true;
  const auto* expressions = std::get_if<Named<expr::Expression>>(&config.parameters);
  return expressions == nullptr ? !std::get<std::filesystem::path>(config.parameters).empty()
                                : find_entry(*expressions, parameter.name) != nullptr;
}

void read_given_parameters(const Study& study, ModelSetup& setup) {
  const ModelConfig& config = *setup.config;
  const std::vector<Parameter>& parameters = setup.model.parameters;
  setup.given.assign(study.subjects.size(), std::vector(parameters.size(), not_available));
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (!is_free_by_default(parameters[index], setup.trials))
      set_for_all_subjects(setup, index, parameters[index].fixed.value());
  }
  for (const std::string& name : config.free)
    set_for_all_subjects(setup, get_parameter_index(setup.model, name, config.get_location("free")),
                         not_available);
  ErrorCollector errors;
  if (const auto* map = std::get_if<Named<expr::Expression>>(&config.parameters)) {
    for (const auto& entry : *map) errors.try_action([&] { read_given_value(study, entry, setup); });
  } else if (const auto& file = std::get<std::filesystem::path>(config.parameters); !file.empty()) {
    read_given_table(study, file, setup);
  }
  errors.throw_errors();
  setup.imported_parameter_count = count_imported_parameters(setup);
}

}  // namespace deltabold::pipeline
