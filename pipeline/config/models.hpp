#pragma once

#include "deltabold/learning/method.hpp"
#include "pipeline/config/group.hpp"

namespace deltabold::pipeline {

/// Which model, in which variant. Fitted models and simulated agents have this in common.
struct ModelChoiceConfig : Section {
  std::string type;
  std::filesystem::path rules;
  Named<std::string> settings;
  Named<std::vector<double>> bounds;
  std::string reset = "never";

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct ModelConfig : ModelChoiceConfig {
  enum class Use { individual, group_mean };

  std::variant<std::filesystem::path, Named<expr::Expression>> parameters;
  std::vector<std::string> free;
  learning::Method method = learning::Method::map;
  std::vector<std::string> shared;
  Named<std::string> priors;
  expr::Expression prior_by;
  Named<double> start;
  int searches = 0;
  bool intervals = true;
  expr::Expression scored;
  Use use = Use::individual;
  int simulations = 20;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct BehaviourConfig : Section {
  expr::Expression mean;
  expr::Expression where;
  std::vector<expr::Expression> by;
  std::vector<expr::Expression> count;

  void declare_keys(Keys& keys) override;
};

/// A test of parameters or behaviour across participants.
struct StatisticConfig : CohortConfig {
  std::vector<expr::Expression> of;

  void declare_keys(Keys& keys) override;
};

}  // namespace deltabold::pipeline
