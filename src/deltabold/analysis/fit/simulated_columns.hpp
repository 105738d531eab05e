#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_spec.hpp"
#include "deltabold/expr/evaluate.hpp"

namespace deltabold::analysis {

/// One subject's columns, with a value per trial.
using TrialColumns = std::map<std::string, expr::Column>;

/// `scope` with `columns`, which take precedence and must outlive the result.
expr::Scope extend_scope(const expr::Scope& scope, const TrialColumns& columns);

/// Lists the data columns that the expression of a model's input reads.
using InputSourceLister = std::function<std::vector<std::string>(const std::string& input)>;

/// Converts a model's simulated responses and outcomes to the coding of the data. This covers the inputs and
/// their source columns, where the observed trials determine the mapping between values.
class SimulatedColumns {
 public:
  /// `observed` has, by subject, the columns to convert.
  SimulatedColumns(const ModelSpec& spec, const InputSourceLister& list_input_sources,
                   const std::vector<TrialColumns>& observed);

  std::size_t size() const { return codings_.size(); }
  void replace_columns(const learning::Trials& simulated, TrialColumns& columns) const;

 private:
  using Reader = std::function<double(const learning::Trial&)>;

  struct Coding {
    Reader read;
    /// Empty if the column holds the number itself.
    std::map<double, expr::Value> values;
  };

  void infer_coding(const std::string& name, const Reader& read, const ModelTrials& trials,
                    const std::vector<TrialColumns>& observed);

  std::map<std::string, Coding> codings_;
};

}  // namespace deltabold::analysis
