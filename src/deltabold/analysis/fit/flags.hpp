#pragma once

#include <functional>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"

namespace deltabold::analysis {

/// An entry of the column `flags` of parameters.tsv, such as "bound:alpha" or "chance".
struct FitFlag {
  std::string kind;
  /// The parameter or signal, if the kind has one.
  std::string name;
};

/// Parses a cell of the column `flags`.
std::vector<FitFlag> parse_flags(const std::string& cell);

/// Removes the flags of unknown kind, and those about a signal for which `is_signal_used` is false.
std::vector<FitFlag> select_reported_flags(
    std::vector<FitFlag> flags, const std::function<bool(const std::string& signal)>& is_signal_used);

/// Such as "alpha is on a bound".
std::string describe_flag(const FitFlag& flag);

/// A warning of the kind "fit_<flag.kind>".
Diagnostic make_flag_warning(const FitFlag& flag, const std::string& model_name,
                             const std::string& subject_name);

}  // namespace deltabold::analysis
