#include "pipeline/regressors/regressors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "deltabold/analysis/design/diagnostics.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/io/matrix_text.hpp"
#include "pipeline/regressors/exports.hpp"
#include "pipeline/regressors/nuisance.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/store/text_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

void write_latents(const NamedValues& signals, const Subject& subject, Outputs& outputs) {
  const Trials& trials = subject.trials;
  TextFiles texts;
  for (std::size_t run = 0; run < subject.runs.size(); ++run) {
    io::Table table = subject.runs[run].events;
    for (const auto& [name, by_trial] : signals) {
      std::vector<double> by_row;
      for (std::size_t row = trials.run_starts[run]; row < trials.run_starts[run + 1]; ++row) {
        by_row.push_back(trials.row_trials[row] == expr::no_row ? not_available
                                                                : by_trial[trials.row_trials[row]]);
      }
      table.set_column(name, by_row);
    }
    texts.emplace_back(fs::path("latents") / subject.get_directory_name() /
                           (subject.runs[run].get_stem() + "_desc-latents_events.tsv"),
                       io::to_tsv(table));
  }
  write_text_files({Stage::regressors, "latents/", subject.get_name()}, texts, outputs);
}

std::string format_design_table(const std::vector<std::string>& names, const RunDesign& run) {
  design::NamedColumns columns{names, run.raw_matrix};
  columns.append_columns(get_confound_columns(run.nuisance));
  columns.append_columns({{"constant"}, Eigen::VectorXd::Ones(run.raw_matrix.rows())});
  return io::to_tsv(columns.names, columns.values);
}

std::string format_cosine_table(const Eigen::MatrixXd& cosines) {
  std::vector<std::string> names;
  for (Eigen::Index k = 1; k <= cosines.cols(); ++k) names.push_back(fmt::format("cos_{}", k));
  return io::to_tsv(names, cosines);
}

std::string format_design_sidecar(const Study& study, const Run& run, const RunNuisance& nuisance,
                                  const RunDesign& regressors) {
  const Node settings = study.config.first_level.get_resolved_node();
  nlohmann::ordered_json events = nlohmann::ordered_json::object();
  for (const design::Condition& condition : regressors.conditions) {
    events[condition.name] = {{"Count", condition.onsets.size()},
                              {"Orthogonalised", condition.orthogonalise}};
  }
  const nlohmann::ordered_json sidecar{{"RepetitionTime", run.tr},
                                       {"StartTime", run.start_time},
                                       {"DummyVolumes", nuisance.dummy_volumes},
                                       {"CensoredScans", nuisance.censored.size()},
                                       {"HighPassSeconds", get_high_pass_seconds(study.config.first_level)},
                                       {"Response", settings.find_child("hrf")->text},
                                       {"Convolution", settings.find_child("convolution")->text},
                                       {"Events", events}};
  return sidecar.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

void write_matrices(const Study& study, const Subject& subject, const SubjectDesigns& all,
                    const ParticipantDesign& design, StepWriter& writer) {
  for (std::size_t r = 0; r < all.runs.size(); ++r) {
    const RunNuisance& nuisance = all.runs[r];
    const Run& run = subject.runs[nuisance.run];
    const std::string stem =
        get_design_directory(design.name) / subject.get_directory_name() / run.get_stem();
    writer.write_text(stem + "_design.tsv", format_design_table(design.columns, design.runs[r]));
    writer.write_text(stem + "_design.json", format_design_sidecar(study, run, nuisance, design.runs[r]));
    if (nuisance.cosines.cols() > 0)
      writer.write_text(stem + "_highpass.tsv", format_cosine_table(nuisance.cosines));
  }
}

/// Returns the names of the effects that the subject's runs estimate.
std::set<std::string> write_designs(const Study& study, const ModelValues& values, std::size_t index,
                                    Outputs& outputs) {
  std::set<std::string> estimable_effects;
  const Subject& subject = study.subjects[index];
  const SubjectDesigns all = build_designs(study, values, index);
  for (const ParticipantDesign& design : all.designs) {
    const analysis::DesignDiagnostics tables =
        analysis::diagnose_design(design, subject.get_name(), *study.options.diagnostics);
    for (const Contrast& contrast : design.contrasts) {
      if (contrast.is_estimable()) estimable_effects.insert(design.name + "." + contrast.name);
    }
    Fingerprint inputs =
        all.compute_fingerprint(design).add_settings(study.config.first_level.get_resolved_node());
    for (const Run& run : subject.runs)
      inputs.add_text(run.get_stem()).add_number(run.tr).add_number(run.start_time);
    outputs.run_step({Stage::regressors, design.name, subject.get_name()}, inputs, [&](StepWriter& writer) {
      write_matrices(study, subject, all, design, writer);
      const std::string stem =
          get_design_directory(design.name) / subject.get_directory_name() / study.get_stem(subject);
      writer.write_table(stem + "_diagnostics.tsv", io::make_table(tables.regressors));
      writer.write_table(stem + "_correlations.tsv", io::make_table(tables.correlations));
    });
  }
  write_exports(study, subject, all, outputs);
  return estimable_effects;
}

}  // namespace

std::vector<std::set<std::string>> run_regressors_stage(const Study& study, const ModelValues& values,
                                                        Outputs& outputs) {
  const bool has_designs = study.config.has_regressors(), has_models = !study.config.models.empty();
  if (has_models) check_events(study, values);
  std::vector<std::set<std::string>> estimable_effects(study.subjects.size());
  if (has_designs || has_models) {
    const std::vector<std::size_t> selected = study.list_selected_subjects();
    Progress progress("regressors", double(selected.size()));
    run_parallel_loop(selected.size(), [&](std::size_t i) {
      if (has_models) write_latents(values.signals[selected[i]], study.subjects[selected[i]], outputs);
      if (has_designs) estimable_effects[selected[i]] = write_designs(study, values, selected[i], outputs);
      progress.add_progress();
    });
  }
  return estimable_effects;
}

}  // namespace deltabold::pipeline
