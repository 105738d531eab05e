#include "pipeline/config/model_declaration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/learning/catalogue.hpp"
#include "pipeline/config/rules_file.hpp"

namespace deltabold::pipeline {

using learning::Distribution;
using learning::Model;
using learning::Parameter;

std::size_t get_parameter_index(const Model& model, const std::string& name, const SourceLocation& location) {
  const auto match = std::ranges::find(model.parameters, name, &Parameter::name);
  if (match != model.parameters.end()) return match - model.parameters.begin();
  std::string remedy = suggest_name(name, model.list_parameter_names());
  if (!model.settings.empty())
    remedy += fmt::format("; `deltabold models {}` shows its settings", model.name);
  throw InputError("unknown_name", location, fmt::format("{} has no parameter \"{}\"", model.name, name),
                   remedy);
}

void set_bounds(Parameter& parameter, const std::vector<double>& bounds, bool whole,
                const SourceLocation& location) {
  constexpr double widest = 1e9;
  constexpr int max_level_count = 20;
  if (bounds.size() != 2 || bounds[0] >= bounds[1] || std::max(-bounds[0], bounds[1]) > widest) {
    throw InputError("invalid_config", location, fmt::format("invalid bounds for {}", parameter.name),
                     "write [low, high] with low below high and magnitudes of at most a billion; to fix the "
                     "parameter, give it a value");
  }
  parameter.low = bounds[0];
  parameter.high = bounds[1];
  if (!whole) return;
  const double count = parameter.high - parameter.low + 1;
  if (count > max_level_count || parameter.low != std::round(parameter.low) || count != std::round(count)) {
    throw InputError("invalid_config", location,
                     fmt::format("{} takes whole numbers, and each is fitted in turn", parameter.name),
                     fmt::format("give whole bounds that hold at most {} values", max_level_count));
  }
  parameter.levels.clear();
  for (int level = 0; level < count; ++level) parameter.levels.push_back(parameter.low + level);
}

void set_prior(Parameter& parameter, const std::string& text, const SourceLocation& location) {
  using enum Distribution::Family;
  const Distribution prior = parameter.prior = Distribution::parse_text(text, location);
  if (prior.family == uniform)
    throw InputError("invalid_config", location, "a uniform prior must be given through bounds",
                     "set bounds, and write flat here");
  if (((prior.family == beta || prior.family == gamma) && prior.a < 1) ||
      (prior.family == beta && prior.b < 1)) {
    throw InputError("invalid_config", location,
                     fmt::format("{} is infinite at a bound, so there is no posterior mode", text),
                     "use shapes of at least 1");
  }
}

void check_value(const Parameter& parameter, double value, const SourceLocation& location,
                 const std::string& subject_name) {
  if (value >= parameter.low && value <= parameter.high) return;
  const std::string description = fmt::format(
      "{}{} is {}", parameter.name, subject_name.empty() ? "" : " of " + subject_name, format_number(value));
  if (std::isnan(value))
    throw InputError("invalid_value", location, description, "give a number, or exclude the participant");
  throw InputError(
      "invalid_value", location,
      fmt::format("{}, outside its bounds [{}, {}]", description, parameter.low, parameter.high),
      fmt::format("correct the value, or widen them with bounds: {{{}: [low, high]}}", parameter.name));
}

Model declare_model(const ModelChoiceConfig& config) {
  std::vector<learning::GivenSetting> settings;
  for (const auto& setting : config.settings)
    settings.push_back({setting.name, setting.value, setting.location});
  Model model = config.rules.empty()
                    ? learning::make_built_in_model(config.type, learning::Settings(settings),
                                                    config.get_location("type"))
                    : read_rules(config.rules);
  for (const auto& bounds : config.bounds) {
    Parameter& parameter = model.parameters[get_parameter_index(model, bounds.name, bounds.location)];
    set_bounds(parameter, bounds.value, !parameter.levels.empty(), bounds.location);
  }
  return model;
}

Model declare_fitted_model(const ModelConfig& config) {
  Model model = declare_model(config);
  for (const auto& prior : config.priors) {
    set_prior(model.parameters[get_parameter_index(model, prior.name, prior.location)], prior.value,
              prior.location);
  }
  for (const auto& start : config.start) {
    Parameter& parameter = model.parameters[get_parameter_index(model, start.name, start.location)];
    parameter.start = start.value;
  }
  for (const Parameter& parameter : model.parameters) {
    const Distribution::Family family = parameter.prior.family;
    const bool is_positive =
        family == Distribution::Family::gamma || family == Distribution::Family::lognormal;
    if (config.method == learning::Method::map && is_positive && parameter.low < 0) {
      throw InputError("invalid_config", config.get_location("bounds"),
                       fmt::format("the prior of {}, {}, rules out the values below 0 that its bounds allow",
                                   parameter.name, parameter.prior.to_string()),
                       "give the parameter another prior under priors");
    }
  }
  return model;
}

}  // namespace deltabold::pipeline
