#include "pipeline/config/models.hpp"

namespace deltabold::pipeline {

using learning::Method;

void ModelChoiceConfig::declare_keys(Keys& keys) {
  keys("type", type, "A built-in model; `deltabold models` lists them.");
  keys("rules", rules, "A file with a model of your own, in place of `type`.");
  keys("settings", settings, "Picks a built-in model's variants.");
  keys("bounds", bounds, "Other bounds for some parameters, as in `{beta: [0, 100]}`.");
  keys("reset", reset,
       "When learning starts afresh: `never`, at each `run` or `session`, when a column changes, or where a "
       "condition such as `trial == 1` holds.");
}

void ModelChoiceConfig::check_constraints() const {
  if (type.empty() == rules.empty()) {
    throw InputError("invalid_config", get_location(), "a model needs either \"type\" or \"rules\"",
                     "give one of them; `deltabold models` lists the types");
  }
  if (!rules.empty() && !settings.empty()) {
    throw InputError("invalid_config", get_location("settings"), "a rules file has no settings",
                     "declare a fixed parameter in it instead");
  }
}

void ModelConfig::declare_keys(Keys& keys) {
  ModelChoiceConfig::declare_keys(keys);
  keys("parameters", parameters,
       "A table with a row per participant, or a map that fixes some parameters and leaves the rest to be "
       "fitted. "
       "A value may be an expression that is constant within a participant.");
  keys("free", free,
       "Parameters to fit although the model fixes them, or although the others come from a table.");
  keys.add_enum_key("method", method,
                    {{"map", Method::map}, {"ml", Method::ml}, {"hierarchical", Method::hierarchical}},
                    "The posterior mode under the model's priors, maximum likelihood, or empirical Bayes.");
  keys("shared", shared, "Parameters that a participant's separate sessions have in common.");
  keys("priors", priors, "Other priors for `map`, as in `{alpha: 'beta(2, 2)'}`.");
  keys("prior_by", prior_by,
       "For `hierarchical`: a participants' column. Each of its groups is also fitted under a prior of its "
       "own, and the groups' means are tested.");
  keys("start", start, "Values from which one more search starts.");
  keys("searches", searches,
       "At least this many searches per participant. With 0, they stop when they agree.")
      .set_range(0, 10'000);
  keys("intervals", intervals, "Whether to work out a 95% interval for each estimate.");
  keys(
      "scored", scored,
      "Which trials enter the likelihood. The model learns from the others too. Default: all answered ones.");
  keys.add_enum_key("use", use, {{"individual", Use::individual}, {"group_mean", Use::group_mean}},
                    "Whose parameter values make the signals. Statistics always take individual estimates.");
  keys("simulations", simulations, "How often each participant is simulated for `behaviour`.")
      .set_range(0, 1000);
}

void ModelConfig::check_constraints() const {
  ModelChoiceConfig::check_constraints();
  if (!priors.empty() && method != Method::map) {
    throw InputError("invalid_config", get_location("priors"), "only the method map uses priors",
                     "remove them, or set method: map");
  }
  if (!prior_by.empty() && method != Method::hierarchical) {
    throw InputError("invalid_config", get_location("prior_by"),
                     "only the method hierarchical estimates priors",
                     "set method: hierarchical, or compare the groups under `statistics`");
  }
}

void BehaviourConfig::declare_keys(Keys& keys) {
  keys("mean", mean, "What to average over each participant's answered trials; `n/a` is left out.")
      .set_required();
  keys("where", where, "Which trials. Default: all answered ones.");
  keys("by", by, "Columns or expressions that split the trials.");
  keys("count", count,
       "Columns that name a stimulus or block. `count` is then how often it has come up so far, from 1.");
}

void StatisticConfig::declare_keys(Keys& keys) {
  keys("of", of,
       "What to test: expressions over parameters and behaviour. A model's name stands for all its fitted "
       "parameters.")
      .set_required();
  keys("between", between, "Compares groups: `{column: [a, b]}` is a minus b. Or a column or expression.");
  keys("with", covariate, "A quantity to correlate with.");
  CohortConfig::declare_keys(keys);
}

}  // namespace deltabold::pipeline
