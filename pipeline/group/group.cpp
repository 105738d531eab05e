#include "pipeline/group/group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pipeline/group/regions.hpp"
#include "pipeline/group/writers.hpp"
#include "pipeline/load/participants.hpp"
#include "pipeline/load/space.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::TestEvidence;

std::optional<Atlas> read_atlas(const Study& study) {
  const GroupConfig& group = study.config.group;
  return group.atlas.empty()
             ? std::nullopt
             : std::optional(Atlas(group.atlas, group.atlas_names, *study.options.diagnostics));
}

/// Names the participants in the participants table who have no data and are not excluded.
void warn_of_unmatched_participants(const Study& study) {
  if (!study.participants || !study.options.participant_labels.empty()) return;
  const std::vector<std::string>& ids = study.participants->get_column(find_id_column(*study.participants));
  std::vector<std::string> labels;
  labels.reserve(study.subjects.size());
  for (const Subject& subject : study.subjects) labels.push_back(subject.label);
  const bids::LabelIndex analysed(labels, "sub");
  std::vector<std::string> unmatched;
  std::set<std::string> seen;
  for (const std::string& id : ids) {
    const std::string label = bids::remove_prefix(id, "sub");
    if (analysed.find_label(id) || !seen.insert(id).second) continue;
    if (!Exclusions(study.config.dataset, {label}).is_excluded({{"sub", label}})) unmatched.push_back(id);
  }
  if (unmatched.empty()) return;
  study.add_warning({"participant_without_data",
                     {study.participants->get_file()},
                     "this table lists participants who have no data here, and so are in no test",
                     "add their data, or list them under dataset.exclude",
                     unmatched});
}

class GroupStage {
 public:
  GroupStage(const Study& study, const ModelValues& values, Outputs& outputs)
      : config_(study.config),
        outputs_(outputs),
        tests_(study, values, outputs.get_root()),
        regions_(tests_),
        atlas_(read_atlas(study)),
        progress_("group", static_cast<double>(tests_.get_tests().size())) {}

  void run_tests() {
    warn_of_unmatched_participants(tests_.get_study());
    for (const GroupTest& test : tests_.get_tests()) run_test(test);
    for (const Conjunction& conjunction : tests_.get_conjunctions()) run_conjunction(conjunction);
  }

 private:
  Threshold resolve_small_volume(const ThresholdConfig& config, const GroupTest& test) {
    Threshold threshold = resolve_threshold(config, config_);
    const std::optional<io::Grid>& grid = tests_.get_maps(test.effect).get_grid();
    if (threshold.small_volume.empty() || !grid) return threshold;
    const Region& region =
        regions_.find_single_region(threshold.small_volume, threshold.small_volume_location);
    const RoiConfig& roi = *region.config;
    threshold.small_volume_selectors = regions_.get_source(region).list_selectors();
    threshold.options.small_volume = {regions_.make_mask(region, *grid),
                                      roi.sphere.empty() || !roi.inside.empty() ? std::nullopt : roi.radius};
    return threshold;
  }

  Fingerprint fingerprint_inputs(const std::vector<const GroupTest*>& components,
                                 const Threshold& threshold) {
    Fingerprint fingerprint;
    fingerprint.add_text(threshold.make_key());
    for (const GroupTest* test : components) tests_.update_fingerprint(fingerprint, *test);
    if (atlas_) atlas_->update_fingerprint(fingerprint);
    if (!threshold.small_volume.empty()) regions_.update_fingerprint(fingerprint);
    return fingerprint;
  }

  void write_clusters(const std::string& label, const GroupTest& first_test,
                      const inference::ClusterInferenceResult& result, GroupWriter& files) {
    files.write_cluster_inference(result, atlas_);
    const auto significant_count =
        std::ranges::count(result.clusters, true, &inference::Cluster::significant);
    log_info(
        fmt::format("{}: {}; {} clusters{}", label, tests_.get_cohort(first_test).format_description(),
                    result.clusters.size(),
                    result.thresholded.empty() ? "" : fmt::format(", {} significant", significant_count)));
  }

  void write_test(const GroupTest& test, const Threshold& threshold, StepWriter& writer) {
    const Cohort& cohort = tests_.get_cohort(test);
    analysis::GroupSpec spec = test.spec;
    spec.threshold = threshold;
    Diagnostics diagnostics;
    analysis::GroupResult result =
        analysis::run_group_test(spec, cohort, tests_.make_source(test), diagnostics,
                                 [&](double fraction) { progress_.add_progress(fraction); });
    for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
    const std::string& note = result.partial_coverage_note;
    if (!note.empty() && logged_notes_.insert(note).second) log_info(note);
    GroupWriter files(tests_.get_study(), writer, test.get_stem());
    files.write_fit(result, cohort);
    files.write_summary({&test}, std::vector<const TestEvidence*>{&result.evidence}, tests_,
                        test.config.threshold);
    write_clusters(test.get_label(), test, result.cluster_inference, files);
    const auto uses_test = [&](const Conjunction& conjunction) {
      return std::ranges::count(conjunction.components, &test) > 0;
    };
    if (std::ranges::any_of(tests_.get_conjunctions(), uses_test))
      evidence_cache_[test.get_label() + threshold.make_key()] = std::move(result.evidence);
  }

  void write_conjunction(const Conjunction& conjunction, const std::string& label, const Threshold& threshold,
                         StepWriter& writer) {
    Diagnostics diagnostics;
    std::vector<const TestEvidence*> evidence;
    evidence.reserve(conjunction.components.size());
    for (const GroupTest* test : conjunction.components) {
      const std::string key = test->get_label() + threshold.make_key();
      if (!evidence_cache_.contains(key)) {
        evidence_cache_[key] = analysis::compute_test_evidence(
            test->spec, tests_.get_cohort(*test), tests_.make_source(*test), threshold, diagnostics);
      }
      evidence.push_back(&evidence_cache_[key]);
    }
    const inference::ClusterInferenceResult result =
        analysis::run_conjunction(label, evidence, threshold, diagnostics);
    for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
    GroupWriter files(tests_.get_study(), writer, conjunction.get_stem());
    files.write_summary(conjunction.components, evidence, tests_, conjunction.threshold);
    write_clusters(label, *conjunction.components.front(), result, files);
    files.write_map("z", result.search, result.z, {io::Intent::Code::z});
    files.write_mask(result.make_cluster_mask());
  }

  void run_test(const GroupTest& test) {
    for (const Diagnostic& warning : tests_.get_cohort(test).warnings)
      tests_.get_study().add_warning(warning);
    if (const auto skip_reason = analysis::describe_insufficient_sample(test.spec, tests_.get_cohort(test));
        skip_reason && test.automatic) {
      tests_.get_study().add_warning(
          {"test_skipped", {}, fmt::format("{} is skipped: it {}", test.get_label(), *skip_reason)});
      return progress_.skip_work();
    }
    const Threshold threshold = resolve_small_volume(test.config.threshold, test);
    const bool ran =
        outputs_.run_step({Stage::group, test.get_label()}, fingerprint_inputs({&test}, threshold),
                          [&](StepWriter& writer) { write_test(test, threshold, writer); });
    if (!ran) progress_.skip_work();
    if (ran && threshold.options.permutations == 0) progress_.add_progress();
  }

  void run_conjunction(const Conjunction& conjunction) {
    tests_.require_one_grid(conjunction);
    const Threshold threshold = resolve_small_volume(conjunction.threshold, *conjunction.components.front());
    const std::string label = "conjunction " + conjunction.name;
    outputs_.run_step({Stage::group, label}, fingerprint_inputs(conjunction.components, threshold),
                      [&](StepWriter& writer) { write_conjunction(conjunction, label, threshold, writer); });
  }

  const Config& config_;
  Outputs& outputs_;
  GroupTests tests_;
  Regions regions_;
  std::optional<Atlas> atlas_;
  Progress progress_;
  /// For the conjunctions, by test and threshold.
  std::map<std::string, TestEvidence> evidence_cache_;
  /// Most tests of a design have the same partial coverage.
  std::set<std::string> logged_notes_;
};

void check_test(const GroupTest& test, GroupTests& tests) {
  const GroupConfig& group = tests.get_study().config.group;
  if (!tests.get_maps(test.effect).has_variances() && test.spec.requires_variances()) {
    throw InputError(
        "invalid_config",
        test.config.weights ? test.config.get_location("weights") : group.get_location("weights"),
        fmt::format("weights: precision needs first-level variances, but {} has none",
                    test.effect.get_name()),
        fmt::format("add variances: {{{}: PATTERN}} to designs.{}", test.effect.contrast,
                    test.effect.design));
  }
  if (uses_placeholders(test.config, tests.get_values()))
    return check_columns(tests.get_study(), tests.get_values(), test.config);
  // An automatic joint test may need more participants than a study has; a study of one or two has no group.
  if (!test.automatic || tests.get_cohort(test).participants.size() < analysis::min_group_size)
    analysis::make_group_model(test.spec, tests.get_cohort(test));
}

void check_conjunction(const Conjunction& conjunction, GroupTests& tests) {
  tests.require_one_grid(conjunction);
  for (const GroupTest* test : conjunction.components) {
    if (uses_placeholders(test->config, tests.get_values())) continue;
    if (analysis::is_t_test(test->spec, tests.get_cohort(*test))) continue;
    throw InputError("invalid_config", conjunction.location,
                     fmt::format("{} is an F test, which has no sign", test->get_label()),
                     "conjoin t tests only");
  }
}

}  // namespace

void check_group(const Study& study, const ModelValues& values) {
  if (const std::string space = find_space(study); is_native_space(space)) {
    throw InputError(
        "unsupported", study.config.dataset.get_location("space"),
        fmt::format("dataset.space is {}, a native space, so voxels do not correspond between participants",
                    space),
        "use a template's space, or stop at `deltabold first-level`");
  }
  GroupTests tests(study, values, std::nullopt);
  ErrorCollector errors;
  const auto check_small_volume = [&](const ThresholdConfig& threshold) {
    if (threshold.small_volume.empty()) return;
    errors.try_action([&] {
      Regions(tests).find_single_region(threshold.small_volume, threshold.get_location("small_volume"));
    });
  };
  check_small_volume(study.config.group.threshold);
  errors.try_action([&] {
    if (read_atlas(study))
      check_space(study, find_space(study.config.group.atlas), study.config.group.get_location("atlas"));
  });
  for (const GroupTest& test : tests.get_tests()) {
    errors.try_action([&] { check_test(test, tests); });
    check_small_volume(test.config.threshold);
  }
  for (const Conjunction& conjunction : tests.get_conjunctions()) {
    errors.try_action([&] { check_conjunction(conjunction, tests); });
    check_small_volume(conjunction.threshold);
  }
  errors.throw_errors();
}

void run_group_stage(const Study& study, const ModelValues& values, Outputs& outputs) {
  GroupStage(study, values, outputs).run_tests();
}

}  // namespace deltabold::pipeline
