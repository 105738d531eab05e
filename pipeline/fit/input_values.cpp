#include "pipeline/fit/input_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

/// Labels such as "1.1" and "1.10", or "01" and "1", are equal as numbers, and may or may not be meant as
/// one.
void require_one_notation(const InputValues& input, std::size_t subject) {
  std::map<double, const expr::Value*> first_values;
  for (std::size_t trial = 0; trial < input.by_subject[subject].size(); ++trial) {
    const expr::Value& value = input.by_subject[subject][trial];
    if (!value.is_number()) continue;
    const expr::Value& first = *first_values.try_emplace(value.number, &value).first->second;
    if (value.text != first.text && expr::get_numeral(value) != expr::get_numeral(first))
      throw expr::make_spelling_error(input.get_location(subject, trial), input.expression.get_source(),
                                      value.text, first.text);
  }
}

}  // namespace

SourceLocation InputValues::get_location(std::size_t subject, std::size_t trial) const {
  return get_row_location(study->subjects[subject], study->subjects[subject].trials.first_row[trial]);
}

InputError InputValues::make_error(std::size_t subject, std::size_t trial, const std::string& message,
                                   const std::string& remedy) const {
  const std::string source =
      expression.get_source() == name ? "" : fmt::format(" ({})", expression.get_source());
  return {"invalid_value", get_location(subject, trial),
          fmt::format("{}{} is {}{}", name, source, by_subject[subject][trial].get_label(), message), remedy};
}

const expr::Value& InputValues::require_value(std::size_t subject, std::size_t trial) const {
  const expr::Value& value = by_subject[subject][trial];
  if (!value.is_missing()) return value;
  throw make_error(subject, trial, " (or a marker such as None) on a trial that does not count as missed",
                   "correct the cell, or include such trials in trials.missed, as in missing(COLUMN)");
}

int InputValues::get_code(const Labels& labels, std::size_t subject, std::size_t trial) const {
  const expr::Value& value = require_value(subject, trial);
  if (const int known = labels.get_code(value); known != 0) return known;
  throw make_error(subject, trial, ", which trials.options does not list",
                   suggest_name(value.get_label(), labels.get_names()) +
                       "; if it marks a missed trial, add it to trials.missed");
}

std::optional<InputValues> find_input(const Study& study, const std::string& name) {
  InputValues input{&study, name};
  for (const Subject& subject : study.subjects) {
    if (input.expression.empty())
      input.expression = find_trial_input(name, study, subject).value_or(expr::Expression());
  }
  if (input.expression.empty()) return std::nullopt;
  input.by_subject.resize(study.subjects.size());
  ErrorCollector errors;
  run_parallel_loop(study.subjects.size(), [&](std::size_t index) {
    const Subject& subject = study.subjects[index];
    errors.try_action([&] {
      if (!find_trial_input(name, study, subject)) subject.runs.front().events.get_cells(name);  // throws
      expr::Column& column = input.by_subject[index] =
          read_input_values(name, input.expression, study, subject);
      for (std::size_t trial = 0; trial < column.size(); ++trial) {
        if (subject.trials.missed[trial]) column[trial] = {};
      }
    });
  });
  errors.throw_errors();
  return input;
}

InputValues require_input(const Study& study, const std::string& name, const learning::Model& model,
                          const SourceLocation& location) {
  if (std::optional<InputValues> input = find_input(study, name)) return std::move(*input);
  throw InputError(
      "missing_column", location,
      fmt::format("{} needs the input \"{}\", and no column has that name", model.name, name),
      fmt::format("add a line under trials, as in {}: COLUMN; the columns are {}", name,
                  format_truncated_list(study.subjects.front().runs.front().events.get_names(), 30)));
}

Labels encode_labels(std::span<const InputValues> inputs, const std::vector<std::string>& listed) {
  expr::Column values;
  expr::SpellingIndex spellings;
  for (const InputValues& input : inputs) {
    for (std::size_t subject = 0; subject < input.by_subject.size(); ++subject) {
      const auto get_location = [&](std::size_t trial) { return input.get_location(subject, trial); };
      // An unlisted label is reported by a separate error.
      if (listed.empty()) spellings.check_column(input.expression, input.by_subject[subject], get_location);
      require_one_notation(input, subject);
      std::ranges::move(list_distinct_values(input.by_subject[subject]), std::back_inserter(values));
    }
  }
  return Labels(values, listed);
}

learning::LabelSet make_label_set(const std::string& name, std::span<const InputValues> inputs,
                                  const Labels& labels) {
  const std::vector<int> codes = labels.get_codes();
  const auto is_exact = [](const InputValues& input) {
    return input.expression.get_root().op == expr::Op::exact;
  };
  return {name, labels.get_values(), {codes.begin(), codes.end()}, std::ranges::any_of(inputs, is_exact)};
}

void visit_answered_trials(const Study& study, ModelTrials& trials, const TrialVisitor& visit) {
  ErrorCollector errors;
  for (std::size_t subject = 0; subject < study.subjects.size(); ++subject) {
    errors.try_action([&] {
      const std::vector<bool>& missed = study.subjects[subject].trials.missed;
      for (std::size_t index = 0; index < missed.size(); ++index) {
        if (!missed[index]) visit(subject, index, trials.by_subject[subject][index]);
      }
    });
  }
  errors.throw_errors();
}

}  // namespace deltabold::pipeline
