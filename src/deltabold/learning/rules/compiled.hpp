#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/learning/rules.hpp"

namespace deltabold::learning {

/// An expression whose names have become numbered slots and tables.
struct Formula {
  expr::Op op = expr::Op::number;
  double number = not_available;
  /// Of a name, its slot; of an index, its table of state. A single number is a table without indices.
  std::size_t slot = 0;
  std::vector<Formula> arguments;
  /// Set for a quoted literal. bind_labels() gives it the `number` of that label.
  std::optional<std::string> text;
  SourceLocation location;
};

inline constexpr std::size_t max_index_count = 3;

/// The slots hold these, then the parameters, the inputs and the signals.
enum Slot : std::size_t {
  option_slot,
  option_count_slot,
  response_slot,
  chosen_slot,
  unchosen_slot,
  probability_slot,
  /// The indices of the entry that is being started, and of the one that an update is sweeping over.
  initial_index_slots,
  swept_index_slots = initial_index_slots + max_index_count,
  parameter_slots = swept_index_slots + max_index_count,
};

struct CompiledRules {
  enum class Form { softmax, weight, logit, normal };

  struct Update {
    Formula target;
    Formula value;
    /// Whether it runs over the options on offer, and over the entries that its table has so far.
    bool per_option = false;
    bool sweeps = false;
  };

  Response response = Response::any_options;
  Form form = Form::softmax;
  Formula choice;
  /// The lapse rate, or the s.d. of a response time.
  std::optional<Formula> noise;
  /// By table.
  std::vector<Formula> initial;
  std::vector<Formula> signals;
  std::vector<Update> updates;
  std::size_t input_slots = 0;
  std::size_t signal_slots = 0;
  bool needs_probability = false;
  /// For the options and then each input: the number that expressions see, by code, where the two differ.
  std::vector<std::map<double, double>> label_numbers;
};

/// Throws an InputError for a quoted literal that never meets a label.
void check_text_literals(CompiledRules rules, const std::vector<Input>& inputs);

/// The rules for a study with these labels. See Model::bind_labels.
CompiledRules bind_labels(CompiledRules rules, const std::vector<Input>& inputs,
                          const std::vector<LabelSet>& sets, Diagnostics& diagnostics);

std::unique_ptr<Agent> make_agent(std::shared_ptr<const CompiledRules> rules, std::span<const Real> values);

}  // namespace deltabold::learning
