#include "deltabold/learning/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

struct Entry {
  std::string name;
  Model (*declare)(Settings&);
};

const std::vector<Entry>& get_entries() {
  static const std::vector<Entry> all{
      {"lagged_logistic", [](Settings&) { return make_lagged_logistic(); }},
      {"counterfactual_q", [](Settings&) { return make_counterfactual_q(); }},
      {"policy_gradient", [](Settings&) { return make_policy_gradient(); }},
      {"q_learning", make_q_learning},
      {"actor_critic", make_actor_critic},
      {"hybrid", make_hybrid},
      {"opal", make_opal},
      {"time_conflict", make_time_conflict},
      {"gonogo_m1", [](Settings&) { return make_gonogo(1); }},
      {"gonogo_m2", [](Settings&) { return make_gonogo(2); }},
      {"gonogo_m3", [](Settings&) { return make_gonogo(3); }},
      {"gonogo_m4", [](Settings&) { return make_gonogo(4); }},
      {"rlwm", [](Settings&) { return make_rlwm(); }},
  };
  return all;
}

}  // namespace

const GivenSetting* Settings::find_setting(const std::string& name) const {
  const auto match = std::ranges::find(given_, name, &GivenSetting::name);
  return match == given_.end() ? nullptr : &*match;
}

std::string Settings::declare_choice(const std::string& name, const std::string& description,
                                     std::vector<std::string> choices) {
  declared_.push_back({name, description, choices.front(), choices});
  const GivenSetting* given = find_setting(name);
  if (given == nullptr) return choices.front();
  if (std::ranges::count(choices, given->value) == 0) {
    throw InputError("invalid_config", given->location,
                     fmt::format("the setting {} cannot be \"{}\"", name, given->value),
                     suggest_name(given->value, choices));
  }
  return given->value;
}

double Settings::declare_number(const std::string& name, const std::string& description, double fallback) {
  declared_.push_back({name, description, std::isnan(fallback) ? "from the data" : format_number(fallback)});
  const GivenSetting* given = find_setting(name);
  if (given == nullptr) return fallback;
  if (const std::optional<double> value = parse_number(given->value)) return *value;
  throw InputError("invalid_config", given->location,
                   fmt::format("the setting {} cannot be \"{}\"", name, given->value), "give a number");
}

std::vector<Setting> Settings::finish_declaration(const Model& model) const {
  std::vector<std::string> names;
  names.reserve(declared_.size());
  for (const Setting& setting : declared_) names.push_back(setting.name);
  for (const GivenSetting& given : given_) {
    if (std::ranges::count(names, given.name) > 0) continue;
    std::string remedy =
        names.empty() ? "remove it: this model has no settings" : suggest_name(given.name, names);
    if (std::ranges::count(model.parameters, given.name, &Parameter::name) > 0) {
      remedy = "it is a parameter: move it under `parameters`";
    }
    throw InputError("unknown_name", given.location,
                     fmt::format("{} has no setting \"{}\"", model.name, given.name), remedy);
  }
  return declared_;
}

std::vector<std::string> list_built_in_names() {
  std::vector<std::string> names;
  for (const Entry& entry : get_entries()) names.push_back(entry.name);
  return names;
}

Model make_built_in_model(const std::string& name, Settings settings, const SourceLocation& location) {
  const auto entry = std::ranges::find(get_entries(), name, &Entry::name);
  if (entry == get_entries().end()) {
    throw InputError("unknown_name", location, fmt::format("unknown model \"{}\"", name),
                     suggest_name(name, list_built_in_names()));
  }
  Model model = entry->declare(settings);
  model.name = name;
  model.settings = settings.finish_declaration(model);
  return model;
}

}  // namespace deltabold::learning
