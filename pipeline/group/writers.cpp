#include "pipeline/group/writers.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "deltabold/core/text.hpp"
#include "pipeline/store/map_files.hpp"

namespace deltabold::pipeline {
namespace {

using Json = nlohmann::ordered_json;
using Code = io::Intent::Code;

/// A header holds one value for all voxels, so where they differ it gets the smallest, whose p is
/// conservative.
io::Intent get_statistic_intent(const inference::StatisticMaps& maps) {
  double df = maps.dimensions.compute_full_df();
  for (const float voxel_df : maps.df) df = voxel_df < df ? voxel_df : df;
  return maps.dimensions.get_df1() == 1 ? io::Intent{Code::t, df}
                                        : io::Intent{Code::f, double(maps.dimensions.get_df1()), df};
}

Json describe_test(const GroupTest& test, const inference::TestDistribution& evidence, const Cohort& cohort,
                   const Study& study) {
  const inference::Dimensions& size = evidence.maps.dimensions;
  Json summary{{"Effect", test.effect.get_name()},
               {"Test", test.name},
               {"Description", cohort.format_description()},
               {"Participants", cohort.participants.size()},
               {"EffectUnits", test.effect.is_external()                 ? "those of the input maps"
                               : study.config.first_level.preset.empty() ? "those of the first-level maps"
                                                                         : "SPM's"},
               {"Statistic", size.get_df1() == 1 ? "t" : "F"},
               {"DegreesOfFreedom", {size.get_df1(), size.compute_full_df()}},
               {"Welch", size.structure == inference::VarianceStructure::by_group},
               {"Sandwich", size.structure == inference::VarianceStructure::by_participant},
               {"MixedEffects", size.is_mixed},
               {"SearchVoxels", evidence.search.size()},
               {"Relabellings", evidence.null.relabellings},
               {"Exact", evidence.null.exact}};
  if (evidence.maps.fwhm) summary["FwhmVoxels"] = *evidence.maps.fwhm;
  if (evidence.field) summary["Resels"] = evidence.field->resels;
  return summary;
}

}  // namespace

void GroupWriter::write_map(const std::string& name, const space::Mask& mask, std::span<const float> values,
                            const io::Intent& intent, float outside) {
  if (values.empty()) return;
  io::write_image(writer_.stage_file(stem_ + "_stat-" + name + "_statmap.nii.gz"), mask.grid,
                  mask.scatter_values(values, outside), intent);
}

void GroupWriter::write_mask(const space::Mask& mask) {
  pipeline::write_mask(study_, stem_ + "_mask.nii.gz", mask, writer_);
}

void GroupWriter::write_statistics(const analysis::GroupResult& result) {
  const inference::StatisticMaps& maps = result.maps;
  const std::vector<std::string>& scalings = result.evidence.scaling_names;
  if (maps.dimensions.get_df1() == 1) {
    write_map("effect", maps.mask, maps.effect, {Code::estimate});
    for (std::size_t i = 0; i < scalings.size(); ++i) {
      const inference::StatisticMaps& scaled = result.evidence.distributions[i + 1].maps;
      write_map("effect_desc-" + bids::make_file_label(scalings[i]), scaled.mask, scaled.effect,
                {Code::estimate});
    }
  }
  write_map(maps.dimensions.get_df1() == 1 ? "t" : "F", maps.mask, maps.statistic,
            get_statistic_intent(maps));
  write_map("z", maps.mask, maps.z, {Code::z});
  write_map("df", maps.mask, maps.df);
  for (std::size_t group = 0; group < maps.between_variances.size(); ++group) {
    write_map("variance_desc-between" + (maps.between_variances.size() > 1 ? std::to_string(group + 1) : ""),
              maps.mask, maps.between_variances[group]);
  }
}

void GroupWriter::write_fit(const analysis::GroupResult& result, const Cohort& cohort) {
  pipeline::write_map(study_, stem_ + "_coverage.nii.gz", result.maps.mask.grid, result.coverage.counts,
                      writer_);
  writer_.write_table(stem_ + "_coverage.tsv",
                      io::make_table(analysis::make_coverage_rows(result.coverage, cohort)));
  io::Table design({"participant_id"});
  for (const Participant& participant : cohort.participants) design.add_row({participant.id});
  for (const inference::Regressor& column : result.model.columns)
    design.set_column(column.name, column.values);
  writer_.write_table(stem_ + "_model.tsv", design);
  write_statistics(result);
}

void GroupWriter::write_cluster_inference(const inference::ClusterInferenceResult& cluster_result,
                                          const std::optional<Atlas>& atlas) {
  const auto get_label = [&](const io::Point& point) { return atlas ? atlas->get_label_name(point) : "n/a"; };
  writer_.write_table(stem_ + "_clusters.tsv",
                      io::make_table(analysis::make_cluster_rows(cluster_result, get_label)));
  write_map("z_desc-thresholded", cluster_result.search, cluster_result.thresholded, {Code::z}, 0);
  write_map("p_desc-corrected", cluster_result.search, cluster_result.p, {Code::p});
  write_map("tfce", cluster_result.search, cluster_result.tfce);
  write_map("p_desc-tfce", cluster_result.search, cluster_result.tfce_p, {Code::p});
}

void GroupWriter::write_summary(const std::vector<const GroupTest*>& components,
                                std::span<const analysis::TestEvidence* const> evidence, GroupTests& tests,
                                const ThresholdConfig& threshold) {
  const Config& config = study_.config;
  Json summary;
  for (std::size_t i = 0; i < components.size(); ++i) {
    Json component = describe_test(*components[i], evidence[i]->distributions.front(),
                                   tests.get_cohort(*components[i]), study_);
    for (const std::string& name : evidence[i]->scaling_names) component["OtherScalings"].push_back(name);
    summary["Components"].push_back(std::move(component));
  }
  if (components.size() == 1) summary = Json(summary["Components"][0]);
  for (const Node& settings : {config.group.threshold.get_resolved_node(), threshold.get_resolved_node()}) {
    for (const Node& item : settings.items) {
      const std::optional<double> number =
          item.key == "small_volume" ? std::nullopt : parse_number(item.text);
      summary["Threshold"][item.key] = number ? Json(*number) : Json(item.text);
    }
  }
  summary["Circular"] = std::ranges::any_of(evidence, &analysis::TestEvidence::is_circular);
  summary["Coverage"] = resolve_threshold(threshold, config).coverage;
  summary["Connectivity"] = config.group.connectivity;
  summary.update(describe_space(study_));
  writer_.write_text(stem_ + "_statmap.json", summary.dump(2) + "\n");
}

}  // namespace deltabold::pipeline
