#include "deltabold/analysis/roi/roi_tests.hpp"

#include "deltabold/analysis/group/model.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/roi/findings.hpp"

namespace deltabold::analysis {
namespace {

RoiTestRow test_sample(const inference::Model& model, const RoiSample& sample,
                       std::span<const EffectScaling> scalings) {
  std::vector<inference::TestResult> results;
  results.reserve(sample.scaled_values.size());
  for (const inference::ParticipantValues& values : sample.scaled_values)
    results.push_back(inference::test_participants(model, values));
  const inference::TestResult& fitted = results.front();
  RoiTestRow row{.n = fitted.n,
                 .estimate = fitted.estimate,
                 .ci_low = fitted.ci_low,
                 .ci_high = fitted.ci_high,
                 .statistic = fitted.statistic,
                 .df1 = fitted.df1,
                 .df2 = fitted.df2,
                 .p = inference::combine_scaling_tests(results),
                 .is_left_out = sample.is_left_out,
                 .is_circular = sample.is_circular};
  for (std::size_t i = 0; i < scalings.size(); ++i)
    row.scaled_estimates[scalings[i].name] = results[i + 1].estimate;
  return row;
}

}  // namespace

std::vector<RoiTestRow> run_roi_tests(const GroupSpec& spec, const Cohort& cohort,
                                      std::span<const RoiEffect> rois,
                                      std::span<const EffectScaling> scalings) {
  const inference::Model model = make_group_model(spec, cohort);
  const std::vector<EffectScaling> confounding =
      select_confounding_scalings(scalings, spec.selection, cohort);
  std::vector<RoiSample> samples;
  samples.reserve(rois.size());
  for (const RoiEffect& effect : rois)
    samples.push_back(make_roi_sample(effect, spec.selection, cohort, confounding, spec.is_mixed(cohort)));
  std::vector<RoiTestRow> rows(rois.size());
  std::vector<double> p(rows.size());
  run_parallel_loop(rows.size(), [&](std::size_t i) {
    rows[i] = test_sample(model, samples[i], confounding);
    rows[i].roi = rois[i].roi.name;
    rows[i].effect = spec.effect_name;
    rows[i].test = spec.test_name;
    p[i] = rows[i].is_circular ? not_available : rows[i].p;
  });
  const std::vector<roi::CorrectedP> corrected =
      roi::correct_within_families(p, std::vector<std::string>(p.size()));
  run_parallel_loop(rows.size(), [&](std::size_t i) {
    rows[i].p_corrected = corrected[i].p;
    if (!(corrected[i].p < roi::finding_alpha)) return;
    if (const auto index =
            inference::find_decisive_participant(model, samples[i].scaled_values.front(), corrected[i].alpha))
      rows[i].decisive_participant = cohort.participants[*index].id;
  });
  return rows;
}

}  // namespace deltabold::analysis
