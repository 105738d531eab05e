#pragma once

#include <string>
#include <vector>

#include "deltabold/core/error.hpp"
#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

struct GivenSetting {
  std::string name;
  std::string value;
  SourceLocation location;
};

/// The user's settings, as a model's declaration asks for them. Asking declares the setting.
class Settings {
 public:
  explicit Settings(std::vector<GivenSetting> given = {}) : given_(std::move(given)) {}

  /// The first choice is the default.
  std::string declare_choice(const std::string& name, const std::string& description,
                             std::vector<std::string> choices);
  /// NaN as the default stands for one that is worked out from the data.
  double declare_number(const std::string& name, const std::string& description, double fallback);
  /// What was asked for. Throws an InputError for a given setting that was not.
  std::vector<Setting> finish_declaration(const Model& model) const;

 private:
  const GivenSetting* find_setting(const std::string& name) const;

  std::vector<GivenSetting> given_;
  std::vector<Setting> declared_;
};

std::vector<std::string> list_built_in_names();

/// Throws an InputError for an unknown name or setting.
Model make_built_in_model(const std::string& name, Settings settings = Settings(),
                          const SourceLocation& location = {});

}  // namespace deltabold::learning
