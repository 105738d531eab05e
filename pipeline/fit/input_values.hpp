#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/fit/inputs.hpp"
#include "pipeline/fit/labels.hpp"

namespace deltabold::pipeline {

/// One input's values on every subject's trials, with n/a on the missed ones.
struct InputValues {
  const Study* study = nullptr;
  std::string name;
  expr::Expression expression;
  std::vector<expr::Column> by_subject;

  SourceLocation get_location(std::size_t subject, std::size_t trial) const;
  /// An error about the value on one trial, which names the row and the config's line.
  InputError make_error(std::size_t subject, std::size_t trial, const std::string& message,
                        const std::string& remedy) const;
  /// Throws if it is n/a.
  const expr::Value& require_value(std::size_t subject, std::size_t trial) const;
  /// Throws if it is n/a or none of the labels.
  int get_code(const Labels& labels, std::size_t subject, std::size_t trial) const;
};

/// Nothing if no subject has the input.
std::optional<InputValues> find_input(const Study& study, const std::string& name);
/// `location` is where the config names the model that needs it.
InputValues require_input(const Study& study, const std::string& name, const learning::Model& model,
                          const SourceLocation& location);

/// One numbering for all values of these inputs. Throws an InputError for labels that differ only in
/// spelling, unless `listed` has both or the input is written as exact(x).
Labels encode_labels(std::span<const InputValues> inputs, const std::vector<std::string>& listed = {});
/// What a model's expressions need to know of that numbering.
learning::LabelSet make_label_set(const std::string& name, std::span<const InputValues> inputs,
                                  const Labels& labels);

using TrialVisitor = std::function<void(std::size_t subject, std::size_t index, learning::Trial& trial)>;
/// Stops at each subject's first InputError, and throws them together.
void visit_answered_trials(const Study& study, ModelTrials& trials, const TrialVisitor& visit);

}  // namespace deltabold::pipeline
