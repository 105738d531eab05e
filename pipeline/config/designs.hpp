#pragma once

#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

struct ModulatorConfig : Section {
  expr::Expression value;
  int order = 1;

  void declare_keys(Keys& keys) override;
};

/// An event, or one part of it.
struct EventConfig : Section {
  enum class IfMissing { stop, separate };

  expr::Expression onset;
  expr::Expression duration;
  expr::Expression where;
  Named<std::variant<expr::Expression, ModulatorConfig>> modulators;
  std::optional<bool> centre;
  std::optional<bool> orthogonalise;
  std::optional<bool> standardise;
  std::optional<IfMissing> if_missing;

  void declare_keys(Keys& keys) override;
};

struct ContinuousConfig : Section {
  std::filesystem::path file;
  expr::Expression value;
  bool convolve = false;

  void declare_keys(Keys& keys) override;
};

struct DesignConfig : Section {
  Named<std::vector<EventConfig>> events;
  Named<ContinuousConfig> continuous;
  Named<std::variant<expr::Expression, std::vector<expr::Expression>>> contrasts;
  std::vector<std::string> single_trials;
  Named<std::filesystem::path> maps;
  Named<std::filesystem::path> variances;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

}  // namespace deltabold::pipeline
