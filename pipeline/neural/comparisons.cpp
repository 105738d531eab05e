#include "pipeline/neural/comparisons.hpp"

#include "deltabold/analysis/neural/design_comparison.hpp"
#include "pipeline/neural/result_writing.hpp"
#include "pipeline/neural/subject_comparisons.hpp"
#include "pipeline/neural/subject_loops.hpp"

namespace deltabold::pipeline {
namespace {

analysis::DesignComparisonSpec make_comparison_spec(const Entry<ComparisonConfig>& entry) {
  return {entry.name, entry.value.designs, entry.value.get_location("designs")};
}

struct RoiComparison {
  const Entry<ComparisonConfig>* entry = nullptr;
  RegionList rois;
};

}  // namespace

void check_comparisons(SubjectRoiMasks& regions) {
  const Study& study = regions.get_study();
  if (study.config.comparisons.empty()) return;
  ErrorCollector errors;
  errors.try_action([&] { check_names(study.config.comparisons); });
  for (const Entry<ComparisonConfig>& entry : study.config.comparisons) {
    errors.try_action([&] { regions.find_regions(entry.value.rois, entry.value); });
    for (const std::string& name : entry.value.designs)
      errors.try_action([&] { find_design_layout(study.config, name, entry.value.get_location("designs")); });
  }
  errors.throw_errors();
  check_each_subject(study, [&](std::size_t subject) {
    const SubjectDesigns designs = build_designs(study, regions.get_values(), subject);
    for (const Entry<ComparisonConfig>& entry : study.config.comparisons)
      analysis::check_joint_design(make_comparison_spec(entry), select_candidates(entry.value, designs));
  });
}

void write_comparisons(SubjectRoiMasks& regions, const RoiSeries& series, Outputs& outputs) {
  const Study& study = regions.get_study();
  const ModelValues& values = regions.get_values();
  std::vector<RoiComparison> comparisons;
  Fingerprint inputs;
  for (const Entry<ComparisonConfig>& entry : study.config.comparisons) {
    const RegionList rois = regions.find_regions(entry.value.rois, entry.value);
    if (rois.empty()) continue;
    const auto fingerprint_subject = [&](std::size_t subject) {
      Fingerprint fingerprint = fingerprint_candidates(entry.value, build_designs(study, values, subject));
      for (const Region* region : rois) fingerprint.add_text(region->name);
      return fingerprint.add_text(entry.name);
    };
    inputs.add_text(series.fingerprint_inputs(fingerprint_subject).get_digest());
    comparisons.push_back({&entry, rois});
  }
  if (comparisons.empty()) return;
  outputs.run_step({Stage::rois, "comparisons"}, inputs, [&](StepWriter& writer) {
    const analysis::NeuralSample sample = regions.make_sample();
    analysis::DesignComparisonResult all;
    Diagnostics diagnostics;
    for (const RoiComparison& comparison : comparisons) {
      const auto build_candidates = [&](std::size_t subject) {
        return select_candidates(comparison.entry->value, build_designs(study, values, subject));
      };
      const analysis::DesignComparisonResult result =
          analysis::compare_designs(make_comparison_spec(*comparison.entry), sample, build_candidates,
                                    series.make_source(comparison.rois), diagnostics);
      append_result_rows(all.values, result.values);
      append_result_rows(all.selection, result.selection);
    }
    for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
    writer.write_table("comparisons/values.tsv", make_subject_result_table(study, all.values));
    writer.write_table("comparisons/selection.tsv", io::make_table(all.selection));
  });
}

}  // namespace deltabold::pipeline
