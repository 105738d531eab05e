#include "deltabold/analysis/fit/flags.hpp"

#include <fmt/core.h>

#include <map>
#include <sstream>

namespace deltabold::analysis {
namespace {

/// Format strings that may take the flag's name.
struct FlagText {
  const char* description;
  const char* remedy;
};

const std::map<std::string, FlagText>& get_flag_texts() {
  static const std::map<std::string, FlagText> texts{
      {"no_effect",
       {"{} has no effect on the likelihood, so statistics leave its estimate out",
        "check these participants' outcomes and conditions, or give the parameter a value"}},
      {"bound",
       {"{} is on a bound",
        "widen a bound that is arbitrary; for a learning rate, use method: hierarchical, or check "
        "that the results hold without these participants"}},
      {"needle", {"the optimum is so narrow that it fits noise", "set tighter priors or bounds"}},
      {"unconfirmed", {"only one search reached the optimum", "set more `searches`"}},
      {"chance",
       {"the fit is no better than chance",
        "check the coding of responses and outcomes, and whether these participants did the task"}},
      {"constant",
       {"the signal {} is constant", "check the parameter values, or use another signal as the modulator"}}};
  return texts;
}

}  // namespace

std::vector<FitFlag> parse_flags(const std::string& cell) {
  std::vector<FitFlag> flags;
  std::istringstream words(cell);
  for (std::string word; words >> word && word != "none";) {
    const std::size_t colon = word.find(':');
    flags.push_back({word.substr(0, colon), colon == std::string::npos ? "" : word.substr(colon + 1)});
  }
  return flags;
}

std::vector<FitFlag> select_reported_flags(std::vector<FitFlag> flags,
                                           const std::function<bool(const std::string&)>& is_signal_used) {
  std::erase_if(flags, [&](const FitFlag& flag) {
    return !get_flag_texts().contains(flag.kind) || (flag.kind == "constant" && !is_signal_used(flag.name));
  });
  return flags;
}

std::string describe_flag(const FitFlag& flag) {
  return fmt::format(fmt::runtime(get_flag_texts().at(flag.kind).description), flag.name);
}

Diagnostic make_flag_warning(const FitFlag& flag, const std::string& model_name,
                             const std::string& subject_name) {
  return {"fit_" + flag.kind,
          {},
          fmt::format("model {}: {}", model_name, describe_flag(flag)),
          get_flag_texts().at(flag.kind).remedy,
          {subject_name}};
}

}  // namespace deltabold::analysis
