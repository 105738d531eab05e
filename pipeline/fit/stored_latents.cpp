#include "pipeline/fit/stored_latents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "deltabold/analysis/fit/stored_latents.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/fit/result_tables.hpp"
#include "pipeline/load/trials.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/store/text_files.hpp"

namespace deltabold::pipeline {
namespace {

constexpr std::string_view table_file = "models/stored_latents.tsv";

std::vector<std::string> find_stored_columns(const Study& study) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      std::ranges::copy_if(run.events.get_names(), std::back_inserter(names),
                           [&](const std::string& name) { return seen.insert(to_lower(name)).second; });
    }
  }
  for (const auto& joined : study.subjects[0].trials.joined) names.push_back(joined.first);
  std::erase_if(names, std::not_fn(analysis::has_latent_name));
  for (const auto& input : study.config.trials.inputs) {
    for (const std::string& name : input.value.list_names()) std::erase(names, name);
  }
  return names;
}

/// By subject and trial. Empty for a subject in whom `column` is not one number per trial.
std::vector<std::vector<double>> read_stored(const Study& study, const std::string& column) {
  std::vector<std::vector<double>> stored(study.subjects.size());
  run_parallel_loop(stored.size(), [&](std::size_t i) {
    ErrorCollector().try_action([&] {
      stored[i] = expr::evaluate_numbers(expr::Expression::make_column_reference(column),
                                         make_trial_scope(study, study.subjects[i]));
    });
  });
  return stored;
}

}  // namespace

void compare_stored_latents(const Study& study, const ModelValues& values, Outputs& outputs) {
  if (study.config.models.empty()) return;
  std::vector<analysis::StoredLatentRow> rows;
  for (const std::string& column : find_stored_columns(study)) {
    const std::vector<std::vector<double>> stored = read_stored(study, column);
    bool is_matched = false;
    for (const auto& model : study.config.models) {
      const auto match = analysis::find_matching_signal(column, stored, values.signals, model.name);
      if (!match) continue;
      is_matched = true;
      log_info(fmt::format("the column \"{}\" is most like {}: median r = {:.3f}, largest difference {:.2g}",
                           column, match->signal, match->median_r, match->max_difference));
      rows.insert(rows.end(), match->rows.begin(), match->rows.end());
    }
    if (!is_matched) log_detail(fmt::format("the column \"{}\" matches no signal of any model", column));
  }
  const StepId step{Stage::fit, "stored latents"};
  // An empty step removes the table of an earlier run.
  if (rows.empty()) return write_text_files(step, {}, outputs);
  log_info(
      fmt::format("{} compares them by participant; where two should be equal but are not, check the coding "
                  "of outcomes and options, the starting value, and that values are from before the update",
                  table_file));
  write_text_files(step, {{table_file, io::to_tsv(make_subject_row_table(study, rows))}}, outputs);
}

}  // namespace deltabold::pipeline
