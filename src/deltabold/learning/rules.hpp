#pragma once

#include <map>
#include <string>
#include <vector>

#include "deltabold/expr/expression.hpp"
#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

/// A model written in the expression language.
struct Rules {
  struct State {
    std::string name;
    /// A name for each index, which `initial` may use. None for a single number.
    std::vector<std::string> by;
    expr::Expression initial;
  };

  /// Which of these are given decides the form of the prediction.
  struct Choice {
    /// For each `option`: its log odds up to a constant, or a weight that its probability is in proportion
    /// to.
    expr::Expression softmax;
    expr::Expression weight;
    /// The log odds of the first of two options, or of go.
    expr::Expression logit;
    expr::Expression lapse;
    /// Of a response time.
    expr::Expression mean;
    expr::Expression sd;
  };

  struct Definition {
    std::string name;
    expr::Expression value;
  };

  struct Update {
    expr::Expression target;
    expr::Expression value;
  };

  /// All but the signals and `start`.
  Model declaration;
  /// Where its inputs and parameters were declared.
  std::map<std::string, SourceLocation> locations;
  std::vector<State> state;
  Choice choice;
  /// Evaluated in order after the response, before any update.
  std::vector<Definition> signals;
  /// Applied in order.
  std::vector<Update> updates;
};

/// Throws one InputError that lists every error in the rules with its location.
Model make_model(const Rules& rules);

}  // namespace deltabold::learning
