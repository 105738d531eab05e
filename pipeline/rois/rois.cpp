#include "pipeline/rois/rois.hpp"

#include <fmt/core.h>

#include <map>

#include "deltabold/analysis/group/model.hpp"
#include "deltabold/analysis/roi/roi_tests.hpp"
#include "deltabold/io/nifti.hpp"
#include "pipeline/rois/correlations.hpp"
#include "pipeline/rois/values.hpp"

namespace deltabold::pipeline {
namespace {

/// The rows' table, with a column `<prefix>_<scaling name>` for each scaling that any row has.
template <class Row>
io::Table make_table_with_scalings(const std::vector<Row>& rows, const std::string& prefix) {
  std::map<std::string, std::vector<double>> columns;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [name, estimate] : rows[i].scaled_estimates)
      columns.try_emplace(name, rows.size(), not_available).first->second[i] = estimate;
  }
  io::Table table = io::make_table(rows);
  for (const auto& [name, column] : columns) table.set_column(fmt::format("{}_{}", prefix, name), column);
  return table;
}

/// Runs every group test of a t contrast in every ROI.
void write_roi_tests(GroupTests& tests, const RoiValues& values, StepWriter& writer) {
  std::vector<analysis::RoiTestRow> rows;
  for (const GroupTest& test : tests.get_tests()) {
    if (test.effect.is_f || analysis::describe_insufficient_sample(test.spec, tests.get_cohort(test)))
      continue;
    std::vector<analysis::RoiEffect> rois;
    rois.reserve(values.selections.size());
    for (std::size_t i = 0; i < values.selections.size(); ++i)
      rois.push_back(values.get_roi_effect(test.effect, i));
    const std::vector<analysis::RoiTestRow> test_rows =
        analysis::run_roi_tests(test.spec, tests.get_cohort(test), rois, tests.make_source(test).scalings);
    rows.insert(rows.end(), test_rows.begin(), test_rows.end());
  }
  writer.write_table("rois/tests.tsv", make_table_with_scalings(rows, "estimate"));
}

void write_correlations(const std::vector<CorrelationPlan>& plans, GroupTests& tests, const Regions& regions,
                        const RoiValues& values, StepWriter& writer, Diagnostics& diagnostics) {
  std::vector<analysis::CorrelationInput> inputs;
  inputs.reserve(plans.size());
  for (const CorrelationPlan& plan : plans) {
    inputs.push_back({plan.spec, plan.cohort, {}, tests.get_scalings(plan.effect)});
    for (const Region* region : plan.regions)
      inputs.back().rois.push_back(values.get_roi_effect(plan.effect, region - regions.get_regions().data()));
  }
  const Config& config = tests.get_study().config;
  const analysis::CorrelationResult result = analysis::run_correlations(
      inputs, {static_cast<std::size_t>(config.group.permutations), config.seed, config.group.variance},
      diagnostics);
  writer.write_table("rois/correlations.tsv", make_table_with_scalings(result.rows, "r"));
  writer.write_table("rois/influence.tsv", io::make_table(result.influence_rows));
}

}  // namespace

void check_rois(const Study& study, const ModelValues& values) {
  if (study.config.rois.empty() && study.config.correlations.empty()) return;
  GroupTests tests(study, values, std::nullopt);
  Regions regions(tests);
  ErrorCollector errors;
  errors.try_action([&] { plan_correlations(tests, regions); });
  for (const Region& region : regions.get_regions()) {
    for (const GroupTest* test : regions.get_source(region).selection_tests) {
      if (!uses_placeholders(test->config, values))
        errors.try_action([&] { analysis::make_group_model(test->spec, tests.get_cohort(*test)); });
    }
    for (const Run& run : study.subjects[study.list_selected_subjects().front()].runs) {
      if (run.is_excluded || run.bold.empty()) continue;
      errors.try_action([&] { require_orientation(*region.config, io::read_header(run.bold[0]).grid); });
    }
    for (const Effect& effect : tests.get_effects()) {
      errors.try_action([&] {
        if (const auto& grid = tests.get_maps(effect).get_grid()) require_orientation(*region.config, *grid);
      });
    }
  }
  errors.throw_errors();
}

void run_rois_stage(const Study& study, const ModelValues& values, Outputs& outputs) {
  const Config& config = study.config;
  if (config.rois.empty()) return;
  GroupTests tests(study, values, outputs.get_root());
  Regions regions(tests);
  const std::vector<CorrelationPlan> correlations = plan_correlations(tests, regions);

  Fingerprint inputs;
  add_intensity_images(inputs, tests, outputs.get_root());
  inputs.add_number(static_cast<double>(config.group.variance));
  regions.update_fingerprint(inputs);
  for (const GroupTest& test : tests.get_tests()) tests.update_fingerprint(inputs, test);
  inputs.add_number(config.group.permutations).add_text(std::to_string(config.seed));
  for (const CorrelationPlan& correlation : correlations) {
    update_fingerprint(
        inputs.add_text(correlation.entry.name).add_settings(correlation.entry.value.get_resolved_node()),
        correlation.cohort);
    for (const EffectScaling& scaling : tests.get_scalings(correlation.effect))
      inputs.add_text(scaling.name).add_numbers(scaling.factors);
  }
  outputs.run_step({Stage::rois, "values"}, inputs, [&](StepWriter& writer) {
    regions.require_distinct_clusters();
    Diagnostics diagnostics;
    const RoiValues extracted = extract_values(tests, regions, outputs.get_root(), writer, diagnostics);
    write_roi_tests(tests, extracted, writer);
    if (!correlations.empty())
      write_correlations(correlations, tests, regions, extracted, writer, diagnostics);
    for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
  });
}

}  // namespace deltabold::pipeline
