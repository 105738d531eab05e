#include "pipeline/load/response_name.hpp"

#include "pipeline/config/model_declaration.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {

std::string get_response_name(const Study& study, const Subject& subject, const learning::Model& model) {
  if (model.get_response_name() != "choice") return model.get_response_name();
  const auto is_stated = [&](const char* name) {
    return find_entry(study.config.trials.inputs, name) != nullptr;
  };
  if (is_stated("chosen") || is_stated("choice")) return is_stated("choice") ? "choice" : "chosen";
  const bool only_chosen =
      !find_trial_input("choice", study, subject) && find_trial_input("chosen", study, subject);
  return only_chosen ? "chosen" : "choice";
}

std::string find_response_name(const Study& study, const Subject& subject) {
  if (!study.config.models.empty())
    return get_response_name(study, subject, declare_model(study.config.models.front().value));
  for (const char* name : {"choice", "chosen", "go", "rt_ms"}) {
    if (find_entry(study.config.trials.inputs, name) != nullptr) return name;
  }
  return "";
}

}  // namespace deltabold::pipeline
