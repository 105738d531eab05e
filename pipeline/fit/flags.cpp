#include "pipeline/fit/flags.hpp"

#include <algorithm>
#include <utility>

namespace deltabold::pipeline {
namespace {

bool is_signal_used(const Config& config, const std::string& name) {
  for (const auto& design : config.designs) {
    for (const auto& event : design.value.events) {
      for (const EventConfig& part : event.value) {
        for (const auto& modulator : part.modulators) {
          const auto* expression = std::get_if<expr::Expression>(&modulator.value);
          if (expression == nullptr) expression = &std::get<ModulatorConfig>(modulator.value).value;
          if (std::ranges::count(expression->list_names(), name) > 0) return true;
        }
      }
    }
  }
  return false;
}

}  // namespace

std::vector<analysis::FitFlag> select_relevant_flags(std::vector<analysis::FitFlag> flags,
                                                     const std::string& model_name, const Config& config) {
  return analysis::select_reported_flags(std::move(flags), [&](const std::string& signal) {
    return is_signal_used(config, model_name + "." + signal);
  });
}

}  // namespace deltabold::pipeline
