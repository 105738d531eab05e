#include "pipeline/regressors/nuisance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/design/confounds.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/regressors/confound_selection.hpp"

namespace deltabold::pipeline {
namespace {

constexpr double default_cutoff = 128;

bool is_cosine(const std::string& name) { return to_lower(name).starts_with("cosine"); }

void require_one_drift_model(const Study& study, const NamedValues& columns) {
  const RegressorsConfig& config = study.config.first_level;
  const double cutoff = get_high_pass_seconds(config);
  const auto cosine = std::ranges::find_if(columns, is_cosine, &NamedValues::value_type::first);
  if (cosine != columns.end() && cutoff > 0) {
    throw InputError("invalid_config", config.get_location("confounds"),
                     fmt::format("\"{}\" and the high-pass filter are two models of drift", cosine->first),
                     "remove the cosines from confounds, or set high_pass: 0");
  }
  const bool has_compcor = std::ranges::any_of(columns, [](const auto& column) {
    return to_lower(column.first).find("comp_cor") != std::string::npos;
  });
  if (has_compcor && cosine == columns.end() && (cutoff == 0 || cutoff > default_cutoff))
    study.add_warning({"compcor_without_filter", config.get_location("high_pass"),
                       "CompCor components come from data filtered at 128 s",
                       "set first_level.high_pass: 128"});
}

bool is_non_steady_state_column(const std::string& column_name) {
  return to_lower(column_name).starts_with("non_steady_state_outlier");
}

void censor_non_steady_state(const io::Table& table, const Run& run, analysis::NuisanceBuilder& builder) {
  for (const std::string& name : table.get_names()) {
    if (!is_non_steady_state_column(name)) continue;
    require_row_per_scan(table, run);
    builder.censor_flagged_scans(name, table.get_numbers(name));
  }
}

void add_confounds(const Study& study, const Run& run, analysis::NuisanceBuilder& builder) {
  const RegressorsConfig& config = study.config.first_level;
  const bool censors_non_steady_state = study.config.dataset.censors_non_steady_state;
  const ConfoundSelection selection(run, config);
  for (Diagnostic warning : selection.get_warnings()) {
    warning.scope = {run.get_stem()};
    study.add_warning(warning);
  }
  require_one_drift_model(study, selection.get_columns());
  for (const io::Table& table : selection.get_tables().get_tables()) {
    if (censors_non_steady_state) censor_non_steady_state(table, run, builder);
  }
  for (const auto& [name, values] : selection.get_columns()) {
    if (!censors_non_steady_state || !is_non_steady_state_column(name)) builder.add_confound(name, values);
  }
  if (config.censor) {
    builder.censor_high_motion(selection.read_displacement(), *config.censor);
  } else if (!run.bold.empty()) {
    // The quality table reports the displacement, so its units must be right.
    selection.get_tables().read_displacement();
  }
}

bool has_any_confounds(const Study& study) {
  if (study.config.dataset.confounds.empty() && study.config.dataset.preprocessed.empty()) return false;
  return std::ranges::any_of(study.subjects, [](const Subject& subject) {
    return std::ranges::any_of(subject.runs, [](const Run& run) { return !run.confound_files.empty(); });
  });
}

}  // namespace

double get_high_pass_seconds(const RegressorsConfig& config) {
  return config.high_pass.value_or(
      config.confounds && std::ranges::any_of(*config.confounds, is_cosine) ? 0 : default_cutoff);
}

RunNuisance build_nuisance(const Study& study, const Subject& subject, std::size_t run) {
  const RegressorsConfig& config = study.config.first_level;
  const Run& run_data = subject.runs[run];
  analysis::NuisanceBuilder builder({std::size_t(config.dummy_volumes), config.get_location("dummy_volumes"),
                                     get_high_pass_seconds(config), config.get_location("high_pass")},
                                    run, run_data.get_stem(), {run_data.tr, run_data.scan_count});

  const bool has_tables = !run_data.confound_files.empty();
  const bool needs_tables = config.censor || (config.confounds ? !config.confounds->empty()
                                                               : has_tables || has_any_confounds(study));
  if (needs_tables && !has_tables) {
    throw InputError(
        "missing_confound",
        config.has_key("confounds") ? config.get_location("confounds") : study.config.dataset.get_location(),
        fmt::format("{} has no confounds table", run_data.get_stem()),
        fmt::format("add it or set dataset.confounds; or exclude the run; or set "
                    "first_level.confounds: []{}",
                    config.censor ? " and remove first_level.censor" : ""));
  }
  if (needs_tables) {
    add_confounds(study, run_data, builder);
  } else if (study.config.dataset.censors_non_steady_state) {
    for (const std::filesystem::path& file : run_data.confound_files) {
      if (!io::starts_with_numbers(file)) censor_non_steady_state(read_confounds(file), run_data, builder);
    }
  }
  return builder.build_nuisance();
}

std::vector<RunNuisance> build_nuisances(const Study& study, const Subject& subject) {
  std::vector<RunNuisance> runs;
  for (std::size_t run = 0; run < subject.runs.size(); ++run) {
    if (!subject.runs[run].is_excluded) runs.push_back(build_nuisance(study, subject, run));
  }
  return runs;
}

}  // namespace deltabold::pipeline
