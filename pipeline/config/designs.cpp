#include "pipeline/config/designs.hpp"

namespace deltabold::pipeline {

void ModulatorConfig::declare_keys(Keys& keys) {
  keys("value", value, "The modulator's value.").set_required();
  keys("order", order, "The polynomial order. The powers of `x` are named `x_2`, `x_3` and so on.")
      .set_range(1, 6);
}

void EventConfig::declare_keys(Keys& keys) {
  keys("onset", onset, "Seconds from the start of the file's first volume. Default: the `onset` column.");
  keys("duration", duration,
       "Seconds; 0 is an impulse. Default: the `duration` column if the onset comes from the `onset` column "
       "alone, otherwise 0.");
  keys("where", where, "Which rows are this event. Default: all.");
  keys("modulators", modulators, "Parametric modulators by name.");
  keys("centre", centre, "Subtracts each modulator's mean in the run. Default: `first_level.centre`.");
  keys("orthogonalise", orthogonalise,
       "Serial orthogonalisation, in the order written. Default: `first_level.orthogonalise`.");
  keys("standardise", standardise,
       "Divides each modulator by one s.d. per participant. Default false. It must be stated where "
       "the s.d. of a model's signal varies over fivefold between participants.");
  keys.add_enum_key(
      "if_missing", if_missing, {{"stop", IfMissing::stop}, {"separate", IfMissing::separate}},
      "For a modulator that is `n/a`: stop (default), or give those rows the event `<name>_missing`.");
}

void ContinuousConfig::declare_keys(Keys& keys) {
  keys("file", file, "A path pattern for tables with a row per scan. Default: the run's confounds table.");
  keys("value", value, "An expression over that table's columns.").set_required();
  keys("convolve", convolve, "Whether to convolve it with the haemodynamic response.");
}

void DesignConfig::declare_keys(Keys& keys) {
  keys("events", events, "Events by name. A list of parts shares one set of regressors, centred together.");
  keys("continuous", continuous, "Regressors of interest with a value per scan.");
  keys("contrasts", contrasts,
       "Weighted sums of regressors, beside the contrast that each regressor gets. A list is an F test.");
  keys("single_trials", single_trials,
       "Events whose every occurrence is also estimated on its own (least squares separate).");
  keys("maps", maps, "In place of events: path patterns for participants' contrast images made elsewhere.");
  keys("variances", variances,
       "For `group.weights: precision`: path patterns for the variance images of `maps`, by the same names.");
}

void DesignConfig::check_constraints() const {
  const bool modelled = !events.empty() || !continuous.empty();
  if (!modelled && maps.empty())
    throw InputError("invalid_config", get_location(), "the design is empty",
                     "give it events, or maps made elsewhere");
  for (const auto& entry : variances) {
    if (find_entry(maps, entry.name) != nullptr) continue;
    throw InputError("unknown_name", entry.location,
                     "variances has \"" + entry.name + "\", but maps does not",
                     "give each variance image the name of its contrast image under maps");
  }
  if (!maps.empty() && (modelled || !contrasts.empty() || !single_trials.empty())) {
    throw InputError("invalid_config", get_location("maps"),
                     "a design of maps takes no other key than variances",
                     "move the maps to a design of their own");
  }
}

}  // namespace deltabold::pipeline
