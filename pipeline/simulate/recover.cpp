#include <fmt/core.h>

#include <numeric>

#include "deltabold/analysis/fit/model_comparison.hpp"
#include "deltabold/analysis/fit/recovery.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/simulate/simulate.hpp"
#include "pipeline/simulate/simulated_study.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {
namespace {

analysis::RecoveryResult fit_agent_groups(const SimulatedStudy& simulated,
                                          const std::vector<AgentGroup>& groups) {
  const std::vector<SubjectId> subjects = list_subject_ids(simulated.get_study());
  analysis::RecoveryResult result;
  std::size_t first = 0;
  for (const AgentGroup& group : groups) {
    std::vector<std::size_t> members(group.values.size());
    std::iota(members.begin(), members.end(), first);
    first += members.size();
    analysis::RecoveryGroupSpec spec{group.entry->name, {}, group.model.list_parameter_names(), group.values};
    for (const std::size_t member : members) spec.participant_ids.push_back(subjects[member].participant_id);
    std::vector<analysis::RecoveryCandidate> candidates;
    for (const ModelSetup& setup : simulated.get_setups()) {
      const ModelChoiceConfig& agents = group.entry->value;
      const bool is_generating_model =
          agents.type == setup.config->type && agents.rules == setup.config->rules;
      log_info(fmt::format("fitting {} to the agents {}", setup.name, spec.name));
      candidates.push_back({&setup, is_generating_model,
                            analysis::fit_subjects(setup, subjects, members, is_generating_model,
                                                   setup.make_progress_factory())
                                .fits});
    }
    analysis::measure_recovery(spec, candidates, result);
  }
  return result;
}

}  // namespace

void run_recover_command(const Node& document, const Options& options) {
  const SimulationConfig config = read_simulation(document, options);
  const std::vector<AgentGroup> groups = draw_agents(config);
  const SimulatedStudy simulated(config, groups);
  Fingerprint inputs = Fingerprint().add_text(io::to_tsv(make_agent_table(groups)));
  for (const ModelSetup& setup : simulated.get_setups()) {
    inputs.add_text(setup.name).add_text(setup.compute_fingerprint(simulated.get_study()).get_digest());
    const ModelSetup& first = simulated.get_setups().front();
    if (analysis::has_same_scored_trials(setup, first)) continue;
    throw InputError("invalid_config", setup.location,
                     fmt::format("{} and {} are scored on different trials, so they cannot be compared",
                                 first.name, setup.name),
                     "list them under models, and give them the same trials with `scored`");
  }

  for (const Diagnostic& warning : simulated.get_study().options.diagnostics->get_warnings())
    options.diagnostics->add_warning(warning);
  Outputs outputs(config.output / "recovery", {.force = options.force, .diagnostics = options.diagnostics});
  outputs.run_step({Stage::fit, "recovery"}, inputs, [&](StepWriter& writer) {
    const analysis::RecoveryResult result = fit_agent_groups(simulated, groups);
    writer.write_table("estimates.tsv", io::make_table(result.estimates));
    writer.write_table("parameter_recovery.tsv", io::make_table(result.parameters));
    writer.write_table("fits.tsv", io::make_table(result.fits));
    writer.write_table("confusion.tsv", io::make_table(result.confusion));
  });
  log_info("results are in " + outputs.get_root().string());
}

}  // namespace deltabold::pipeline
