#include "pipeline/fit/comparison.hpp"

#include <fmt/core.h>

#include "deltabold/analysis/fit/model_comparison.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

std::string describe_separate_sets(const std::vector<std::vector<std::string>>& sets) {
  std::vector<std::string> groups;
  groups.reserve(sets.size());
  for (const std::vector<std::string>& names : sets) groups.push_back("[" + join_strings(names) + "]");
  return fmt::format(
      "the models {} are scored on different trials, so they are not compared with each other; `scored` can "
      "select the same trials for all of them",
      join_strings(groups, " and "));
}

}  // namespace

void write_comparison(const Study& study, std::span<const ModelSetup> setups,
                      std::span<const analysis::FittedModel> models, Outputs& outputs) {
  Fingerprint inputs;
  for (const ModelSetup& setup : setups)
    inputs.add_text(setup.name).add_text(setup.compute_fingerprint(study).get_digest());
  outputs.run_step({Stage::fit, "comparison"}, inputs, [&](StepWriter& writer) {
    const analysis::ModelComparison comparison = analysis::compare_models(models, list_subject_ids(study));
    if (comparison.names_by_scored_trials.size() > 1)
      log_info(describe_separate_sets(comparison.names_by_scored_trials));
    if (comparison.separates_imported)
      log_info(
          "models with imported estimates are compared only with each other, and not with those fitted here");
    writer.write_table("models/comparison.tsv", io::make_table(comparison.models));
    if (!comparison.winners.empty())
      writer.write_table("models/winners.tsv", io::make_table(comparison.winners));
  });
}

}  // namespace deltabold::pipeline
