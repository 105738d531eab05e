#include "pipeline/regressors/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {
namespace {

/// A setting that any part may give, but no two parts differently.
template <class T>
std::optional<T> resolve_shared_setting(const std::vector<EventConfig>& parts,
                                        std::optional<T> EventConfig::*member, const char* key) {
  std::optional<T> setting;
  for (const EventConfig& part : parts) {
    if (setting && part.*member && setting != part.*member) {
      throw InputError("invalid_config", part.get_location(key),
                       fmt::format("the parts of this event differ in \"{}\"", key),
                       "write it on one part only");
    }
    if (!setting) setting = part.*member;
  }
  return setting;
}

EventPart make_part_layout(const EventConfig& config) {
  EventPart part{config.onset, config.duration, config.where};
  if (part.onset.empty()) part.onset = expr::Expression("onset", config.get_location());
  if (part.duration.empty())
    part.duration = expr::Expression(part.starts_at_onset() ? "duration" : "0", config.get_location());
  return part;
}

std::vector<ModulatorLayout> make_modulator_layouts(const std::vector<EventConfig>& parts,
                                                    const Config& config) {
  std::vector<ModulatorLayout> modulators;
  for (const auto& first : parts[0].modulators) {
    ModulatorLayout& modulator = modulators.emplace_back(ModulatorLayout{first.name, first.location});
    int order = 1;
    for (const EventConfig& part : parts) {
      const auto* part_modulator = find_entry(part.modulators, first.name);
      if (part_modulator == nullptr) continue;
      const auto* detailed = std::get_if<ModulatorConfig>(&part_modulator->value);
      modulator.values.push_back(detailed != nullptr ? detailed->value
                                                     : std::get<expr::Expression>(part_modulator->value));
      if (detailed != nullptr) order = std::max(order, detailed->order);
      std::ranges::copy(list_model_names(modulator.values.back(), config),
                        std::back_inserter(modulator.model_names));
    }
    for (int power = 1; power <= order; ++power)
      modulator.powers.push_back(power == 1 ? first.name : fmt::format("{}_{}", first.name, power));
  }
  for (const EventConfig& part : parts) {
    const std::vector<std::string> expected = list_entry_names(parts[0].modulators);
    if (std::ranges::is_permutation(list_entry_names(part.modulators), expected)) continue;
    throw InputError("invalid_config", part.get_location("modulators"),
                     "the parts of this event have different modulators",
                     "give every part the same names: " + join_strings(expected));
  }
  return modulators;
}

EventLayout make_event_layout(const Entry<std::vector<EventConfig>>& entry, const Config& config) {
  std::vector<EventConfig> parts = entry.value;
  if (parts.empty()) parts.emplace_back().read_keys({.location = entry.location});
  EventLayout event{entry.name, entry.location};
  std::ranges::transform(parts, std::back_inserter(event.parts), make_part_layout);
  event.modulators = make_modulator_layouts(parts, config);
  event.centre =
      resolve_shared_setting(parts, &EventConfig::centre, "centre").value_or(config.first_level.centre);
  event.orthogonalise = resolve_shared_setting(parts, &EventConfig::orthogonalise, "orthogonalise")
                            .value_or(config.first_level.orthogonalise);
  event.standardise = resolve_shared_setting(parts, &EventConfig::standardise, "standardise");
  event.separate_missing = resolve_shared_setting(parts, &EventConfig::if_missing, "if_missing") ==
                           EventConfig::IfMissing::separate;
  return event;
}

void name_regressors(DesignLayout& design, const design::Basis& basis) {
  std::vector<std::string> taken = list_entry_names(design.config->continuous);
  for (const EventLayout& event : design.events) {
    taken.push_back(event.name);
    for (const ModulatorLayout& modulator : event.modulators)
      std::ranges::copy(modulator.powers, std::back_inserter(taken));
  }
  for (std::size_t e = 0; e < design.events.size(); ++e) {
    EventLayout& event = design.events[e];
    design.regressors.push_back({event.name, event.name, event.location, basis.get_suffixes(), e});
    for (std::size_t m = 0; m < event.modulators.size(); ++m) {
      for (std::string& name : event.modulators[m].powers) {
        const std::string full_name = event.name + "." + name;
        if (std::ranges::count(taken, name) > 1) name = full_name;
        design.regressors.push_back(
            {name, full_name, event.modulators[m].location, basis.get_suffixes(), e, m});
      }
    }
  }
  for (const auto& continuous : design.config->continuous) {
    design.regressors.push_back(
        {continuous.name, continuous.name, continuous.location,
         continuous.value.convolve ? basis.get_suffixes() : std::vector<std::string>{""}});
  }
}

}  // namespace

bool EventPart::starts_at_onset() const {
  const std::vector<std::string> names = onset.list_names();
  return names.size() == 1 && to_lower(names[0]) == "onset";
}

analysis::EventSpec EventLayout::make_spec() const {
  analysis::EventSpec spec{name, location, {}, centre, orthogonalise, standardise};
  for (const ModulatorLayout& modulator : modulators)
    spec.modulators.push_back({modulator.name, modulator.location, modulator.powers});
  return spec;
}

std::vector<std::string> list_model_names(const expr::Expression& expression, const Config& config) {
  std::vector<std::string> names = expression.list_names();
  std::erase_if(names, [&](const std::string& name) {
    const std::size_t dot = name.rfind('.');
    return dot == std::string::npos || find_entry(config.models, name.substr(0, dot)) == nullptr;
  });
  return names;
}

std::vector<DesignLayout> make_design_layouts(const Config& config) {
  std::vector<DesignLayout> designs;
  for (const auto& entry : config.designs) {
    if (!entry.value.maps.empty()) continue;
    DesignLayout& design = designs.emplace_back(DesignLayout{entry.name, &entry.value});
    for (const auto& event : entry.value.events) design.events.push_back(make_event_layout(event, config));
    name_regressors(design, config.first_level.get_basis());
    for (const std::string& name : entry.value.single_trials) {
      if (find_entry(entry.value.events, name) != nullptr) continue;
      throw InputError("unknown_name", entry.value.get_location("single_trials"),
                       fmt::format("\"{}\" is no event of this design", name),
                       suggest_name(name, list_entry_names(entry.value.events)));
    }
  }
  return designs;
}

}  // namespace deltabold::pipeline
