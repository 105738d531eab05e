// The methods' wording is in templates/methods.txt. This gives it the settings that were used.
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/find_iterator.hpp>
#include <boost/algorithm/string/finder.hpp>
#include <set>
#include <sstream>

#include "deltabold/core/text.hpp"
#include "deltabold/learning/model.hpp"
#include "pipeline/fingerprint/version.hpp"
#include "pipeline/first_level/design_writer.hpp"
#include "pipeline/fit/setup.hpp"
#include "pipeline/regressors/effect_scalings.hpp"
#include "pipeline/regressors/layout.hpp"
#include "pipeline/regressors/nuisance.hpp"
#include "pipeline/regressors/voxel_weights.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/report/templates.hpp"
#include "pipeline/report/thresholds.hpp"

namespace deltabold::pipeline {
namespace {

/// "a, b and c".
std::string format_word_list(std::vector<std::string> words) {
  if (words.size() < 2) return join_strings(words);
  const std::string last = words.back();
  words.pop_back();
  return join_strings(words) + " and " + last;
}

std::string format_name_list(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), quote_name);
  return format_word_list(std::move(names));
}

std::string format_nonzero(double value) { return value == 0 ? "" : fmt::format("{:g}", value); }

/// Each plain setting as `key`, and as the flag `key=value`.
void add_settings(const Section& section, Fields& fields) {
  for (const Node& item : section.get_resolved_node().items) {
    if (item.kind != Node::Kind::scalar) continue;
    fields.texts[item.key] = item.text == "false" || item.text == "0" ? "" : item.text;
    fields.set_flag(item.key + "=" + item.text, true);
  }
}

/// "beta at 3", or where its values came from if they differ between participants.
std::string describe_fixed_parameter(const ModelSetup& setup, std::size_t index) {
  const std::string& name = setup.model.parameters[index].name;
  const double first = setup.given.front()[index];
  if (std::ranges::all_of(setup.given,
                          [&](const auto& subject_values) { return subject_values[index] == first; }))
    return fmt::format("{} at {:g}", name, first);
  const auto* expressions = std::get_if<Named<expr::Expression>>(&setup.config->parameters);
  if (expressions == nullptr)
    return fmt::format("{} at each participant's value in {}", name,
                       std::get<0>(setup.config->parameters).filename().string());
  return fmt::format(
      "{} at each participant's value of {}", name,
      std::ranges::find(*expressions, name, &Entry<expr::Expression>::name)->value.get_source());
}

Fields make_model_fields(const Results& results, const ModelSetup& setup) {
  const ModelConfig& config = *setup.config;
  std::map<std::string, std::vector<std::string>> lists{{"free_names", setup.list_free_names()},
                                                        {"common", config.shared}};
  for (std::size_t index = 0; index < setup.model.parameters.size(); ++index) {
    if (!setup.is_free(index)) lists["fixed"].push_back(describe_fixed_parameter(setup, index));
  }
  for (const auto& setting : config.settings) lists["variant"].push_back(setting.name + ": " + setting.value);
  for (const auto& bounds : config.bounds)
    lists["own_bounds"].push_back(
        fmt::format("[{:g}, {:g}] for {}", bounds.value[0], bounds.value[1], bounds.name));
  for (const auto& prior : config.priors) lists["own_priors"].push_back(prior.value + " for " + prior.name);
  Fields fields{
      {{"name", setup.name}, {"source", setup.model.source}, {"rules_file", config.rules.filename()}}};
  add_settings(config, fields);
  fields.texts["outcome_scale"] = setup.outcome_scale == 1 ? "" : fmt::format("{:g}", setup.outcome_scale);
  for (const auto& [key, words] : lists) fields.texts[key] = format_word_list(words);
  fields.set_flag("several_runs", std::ranges::any_of(results.study.subjects, [](const Subject& subject) {
                    return subject.runs.size() > 1;
                  }));
  return fields;
}

std::string format_source_list(const std::vector<expr::Expression>& expressions) {
  std::vector<std::string> sources(expressions.size());
  std::ranges::transform(expressions, sources.begin(), &expr::Expression::get_source);
  return format_word_list(std::move(sources));
}

/// "group (a and b)", or just the column.
std::string describe_levels(const std::optional<LevelsConfig>& levels) {
  if (!levels) return "";
  if (const auto* column = std::get_if<0>(&*levels)) return *column;
  const auto& column = std::get<1>(*levels).front();
  return fmt::format("{} ({})", column.name, format_word_list(column.value));
}

/// What tests, correlations and statistics have in common.
Fields make_cohort_fields(const std::string& name, const std::string& tested, const CohortConfig& config) {
  return {{{"name", name},
           {"tested", tested},
           {"between", describe_levels(config.between)},
           {"within", describe_levels(config.within)},
           {"with", config.covariate.get_source()},
           {"where", config.where.get_source()},
           {"adjust", format_source_list(config.adjust)}}};
}

Fields make_statistic_fields(const Results& results, const Entry<StatisticConfig>& entry) {
  Fields fields = make_cohort_fields(entry.name, format_source_list(entry.value.of), entry.value);
  const Rows tests = results.load_table("statistics/tests.tsv").filter_rows("name", entry.name);
  const std::string ml_suffix = " (ml)";
  std::vector<std::string> ml_measures, untested_measures;
  for (const Rows& rows : tests.split_by_column("measure")) {
    const std::string measure = rows.get_text("measure");
    if (measure.ends_with(ml_suffix))
      ml_measures.push_back(measure.substr(0, measure.size() - ml_suffix.size()));
    if (!rows.has_values("p")) untested_measures.push_back(measure);
  }
  fields.texts["ml_measures"] = format_word_list(ml_measures);
  fields.texts["untested_measures"] = format_word_list(untested_measures);
  fields.set_flag("omnibus", tests.has_values("f"));
  return fields;
}

Fields make_design_fields(const DesignLayout& design) {
  std::vector<std::string> events;
  Fields fields{
      {{"name", design.name}, {"continuous", format_name_list(list_entry_names(design.config->continuous))}}};
  for (const EventLayout& event : design.events) {
    events.push_back(event.name);
    std::vector<std::string> modulators;
    for (const ModulatorLayout& modulator : event.modulators) {
      const std::string& value = modulator.values.front().get_source();
      modulators.push_back(
          quote_name(modulator.name) +
          (value == modulator.name || modulator.values.size() > 1 ? "" : " (" + value + ")") +
          (modulator.powers.size() > 1 ? fmt::format(" up to power {}", modulator.powers.size()) : ""));
    }
    if (modulators.empty()) continue;
    Fields& modulated = fields.lists["modulated"].emplace_back(
        Fields{{{"event", event.name}, {"modulators", format_word_list(modulators)}}});
    modulated.set_flag("centred", event.centre);
    modulated.set_flag("standardised", event.standardise.value_or(false));
    modulated.set_flag("orthogonalised", event.orthogonalise);
    modulated.set_flag("several", modulators.size() > 1);
  }
  fields.texts["events"] = format_name_list(events);
  return fields;
}

Fields make_first_level_fields(const Results& results) {
  const Study& study = results.study;
  const FirstLevelConfig& config = results.config.first_level;
  Fields fields;
  add_settings(config, fields);
  for (const DesignLayout& design : make_design_layouts(results.config))
    fields.lists["designs"].push_back(make_design_fields(design));
  std::set<std::string> repetition_times;
  bool has_confounds = false;
  for (const std::size_t index : study.list_selected_subjects()) {
    const Subject& subject = study.subjects[index];
    for (const Run& run : subject.runs) {
      if (run.is_excluded) continue;
      repetition_times.insert(format_nonzero(run.tr));
      has_confounds = has_confounds || !run.confound_files.empty();
    }
    if (subject.runs.size() > 1) fields.set_flag("several_runs", true);
    if (std::ranges::count(subject.trials.missed, true) > 0) fields.set_flag("has_missed", true);
  }
  std::vector<std::string> confounds = config.confounds.value_or(
      has_confounds ? std::vector<std::string>{"motion"} : std::vector<std::string>());
  std::ranges::replace(confounds, std::string("motion"), std::string("six motion parameters"));
  fields.set_flag("non_steady_state", has_confounds && !results.config.dataset.preprocessed.empty() &&
                                          results.config.dataset.censors_non_steady_state);
  fields.texts["tr"] = format_word_list({repetition_times.begin(), repetition_times.end()});
  fields.texts["confounds"] = format_word_list(confounds);
  fields.texts["high_pass"] = format_nonzero(get_high_pass_seconds(config));
  fields.texts["bins"] = std::to_string(config.fir.bins);
  fields.texts["window"] = format_nonzero(config.fir.length);
  fields.texts["only_rois"] = format_name_list(config.rois);
  fields.texts["units"] = describe_effect_units(config);
  fields.set_flag("fitted", results.outputs.has_current_file(
                                get_first_level_path(study, study.subjects[results.example], "mask.nii.gz")));
  return fields;
}

void add_group_fields(const Results& results, Fields& whole) {
  const Config& config = results.config;
  const GroupTests tests(results.study, results.values, std::nullopt);
  const Threshold typical = resolve_threshold({}, config);
  Fields fields{{{"threshold", describe_threshold(typical, true)},
                 {"connectivity", std::to_string(config.group.connectivity)}}};
  std::map<std::string, std::vector<std::string>> others;
  std::set<int> relabellings;
  const auto add_threshold = [&](const std::string& label, const std::string& stem,
                                 const ThresholdConfig& overrides) {
    const Threshold threshold = resolve_threshold(overrides, config);
    const inference::Correction correction = threshold.options.correction;
    const bool corrected = results.outputs.has_current_file(get_thresholded_map_path(stem));
    if (!corrected) others["the correction could not be made"].push_back(label);
    if (!corrected) return;
    if (describe_threshold(threshold, true) != fields.texts["threshold"])
      others[describe_threshold(threshold, true)].push_back(label);
    const auto add_note = [&](const char* name, bool predicate) {
      fields.set_flag(name, predicate || !fields.texts[name].empty());
    };
    add_note("random_fields", inference::uses_random_fields(correction));
    add_note("cluster_fdr", correction == inference::Correction::cluster_fdr);
    add_note("voxel_fdr", correction == inference::Correction::voxel_fdr);
    add_note("tfce", correction == inference::Correction::tfce);
    add_note("permuted", get_corrected_p_column(correction).name.text.ends_with("perm") ||
                             correction == inference::Correction::tfce);
  };
  for (const GroupTest& test : tests.get_tests()) {
    if (!results.outputs.has_current_file(test.get_stem() + "_clusters.tsv")) continue;
    add_threshold(test.get_label(), test.get_stem(), test.config.threshold);
    std::map<std::string, std::string> about =
        read_json_values(results.outputs / (test.get_stem() + "_statmap.json"));
    relabellings.insert(int(parse_number(about["/Relabellings"]).value_or(0)));
    if (about["/MixedEffects"] == "true") whole.set_flag("mixed_effects", true);
    if (about["/Sandwich"] == "true") whole.set_flag("sandwich", true);
    if (!test.has_comparison() && test.config.where.empty() && test.config.adjust.empty()) continue;
    Fields& test_fields = fields.lists["tests"].emplace_back(
        make_cohort_fields(test.name, test.effect.get_name(), test.config));
    test_fields.texts["description"] = about["/Description"];
    test_fields.set_flag("least_squares", !test.config.covariate.empty() && about["/Sandwich"] != "true");
    if (!test.config.between) continue;
    const inference::Variance variance = test.config.variance.value_or(config.group.variance);
    const bool is_welch = about["/Welch"] == "true" || about["/Sandwich"] == "true";
    test_fields.set_flag(is_welch                               ? "welch"
                         : variance == inference::Variance::spm ? "one_ratio"
                                                                : "equal",
                         true);
  }
  if (relabellings.empty()) return;
  for (const Conjunction& conjunction : tests.get_conjunctions())
    add_threshold("the conjunction " + quote_name(conjunction.name), conjunction.get_stem(),
                  conjunction.threshold);
  for (const auto& [words, labels] : others)
    fields.lists["others"].push_back({{{"labels", format_word_list(labels)}, {"words", words}}});
  fields.texts["coverage"] = typical.coverage == 1 ? "" : format_nonzero(100 * typical.coverage);
  fields.texts["relabellings"] =
      (relabellings.size() > 1 ? "up to " : "") + std::to_string(*relabellings.rbegin());
  fields.set_flag("conjunctions", !tests.get_conjunctions().empty());
  whole.lists["group"] = {fields};
}

Fields make_roi_fields(const Entry<RoiConfig>& entry) {
  const RoiConfig& roi = entry.value;
  const std::vector<double>& point = roi.sphere.empty() ? roi.near : roi.sphere;
  Fields fields{
      {{"name", entry.name},
       {"mask", roi.mask.filename()},
       {"atlas", roi.labels.filename()},
       {"label", format_word_list(roi.label)},
       {"conjunction", roi.conjunction},
       {"cluster", roi.cluster},
       {"inside", roi.inside.filename()},
       {"above", format_nonzero(roi.above.value_or(0))},
       {"radius", format_nonzero(roi.radius.value_or(0))},
       {"point", point.empty() ? "" : fmt::format("({:g}, {:g}, {:g})", point[0], point[1], point[2])}}};
  fields.set_flag("sphere", !roi.sphere.empty());
  return fields;
}

bool uses_alternative_scalings(const Results& results) {
  const auto has_scalings = [&](const Effect& effect) {
    return !list_alternative_scalings(results.study, results.values, effect).empty();
  };
  if (!results.config.has_regressors()) return false;
  const GroupTests tests(results.study, results.values, std::nullopt);
  const auto is_scaled_test = [&](const GroupTest& test) {
    return test.has_comparison() && results.outputs.has_current_file(test.get_stem() + "_clusters.tsv") &&
           has_scalings(test.effect);
  };
  const auto is_scaled_correlation = [&](const Entry<CorrelationConfig>& entry) {
    return results.outputs.has_current_file("rois/correlations.tsv") &&
           has_scalings(find_effect(tests.get_effects(), entry.value.effect, entry.location));
  };
  return std::ranges::any_of(tests.get_tests(), is_scaled_test) ||
         std::ranges::any_of(results.config.correlations, is_scaled_correlation);
}

Fields make_all_fields(const Results& results) {
  const Config& config = results.config;
  Fields fields{{{"version", std::string(get_version())}, {"seed", std::to_string(config.seed)}}};
  for (const ModelSetup& setup : prepare_models(results.study))
    fields.lists["models"].push_back(make_model_fields(results, setup));
  fields.set_flag("compared", results.load_table("models/comparison.tsv").has_values("protected_exceedance"));
  fields.set_flag("has_statistics", !config.statistics.empty());
  for (const auto& entry : config.statistics)
    fields.lists["statistics"].push_back(make_statistic_fields(results, entry));
  fields.texts["participants"] = format_count(count_participants(results.study), "participant");
  std::vector<std::string> excluded;
  for (const auto& entry : config.dataset.exclude)
    excluded.push_back(fmt::format("{} ({})", entry.name, entry.value));
  fields.texts["excluded"] = format_word_list(excluded);
  if (config.has_regressors()) fields.lists["first_level"] = {make_first_level_fields(results)};
  std::vector<std::string> external_designs;
  for (const auto& design : config.designs) {
    if (!design.value.maps.empty()) external_designs.push_back(design.name);
  }
  fields.texts["elsewhere"] = format_name_list(external_designs);
  add_group_fields(results, fields);
  fields.set_flag("has_rois", results.outputs.has_current_file("rois/values.tsv"));
  fields.set_flag("intensity_weights", config.has_regressors() && has_intensity_weights(config.first_level));
  fields.set_flag("scalings", uses_alternative_scalings(results));
  for (const auto& entry : config.rois) fields.lists["rois"].push_back(make_roi_fields(entry));
  fields.set_flag("left_out", !results.load_table("rois/tests.tsv").filter_rows("left_out", "1").empty());
  fields.set_flag("has_correlations", results.outputs.has_current_file("rois/correlations.tsv"));
  for (const auto& entry : config.correlations)
    fields.lists["correlations"].push_back(make_cohort_fields(entry.name, entry.value.effect, entry.value));
  const auto has_slope = [](const auto& entry) { return !entry.value.covariate.empty(); };
  if (config.group.variance != inference::Variance::equal &&
      (results.outputs.has_current_file("rois/correlations.tsv") ||
       std::ranges::any_of(config.statistics, has_slope)))
    fields.set_flag("sandwich", true);
  const Rows comparisons = results.load_table("comparisons/values.tsv");
  fields.set_flag("cross_validated", !comparisons.filter_rows("method", "cross_validation").empty());
  fields.set_flag("by_bic", !comparisons.filter_rows("method", "bic").empty());
  const bool has_group_prior = !comparisons.filter_rows("method", "group_prior").empty();
  fields.set_flag("by_group_prior", has_group_prior);
  fields.set_flag("by_maximum_likelihood",
                  !has_group_prior && !comparisons.filter_rows("method", "maximum_likelihood").empty());
  fields.set_flag("comparisons", !comparisons.empty());
  for (const auto& entry : config.time_courses) {
    if (results.outputs.has_current_file("time_courses/group.tsv"))
      add_settings(entry.value, fields.lists["time_courses"].emplace_back());
  }
  for (const auto& entry : config.sweeps) {
    if (results.outputs.has_current_file("sweeps/group.tsv"))
      fields.lists["sweeps"].push_back(
          {{{"parameter", entry.value.parameter}, {"effect", entry.value.effect}}});
  }
  return fields;
}

/// The parts between separators, each on one line, with no space before punctuation.
std::vector<std::string> split_paragraphs(const std::string& text, const char* separator) {
  std::vector<std::string> paragraphs;
  for (auto part = boost::make_split_iterator(text, boost::first_finder(separator)); !part.eof(); ++part) {
    std::istringstream words(std::string(part->begin(), part->end()));
    std::string paragraph;
    for (std::string word; words >> word;)
      paragraph += (paragraph.empty() || word == "." || word == "," ? "" : " ") + word;
    if (!paragraph.empty()) paragraphs.push_back(std::move(paragraph));
  }
  return paragraphs;
}

}  // namespace

void add_methods(const Results& results, ReportSection& section) {
  const std::vector<std::string> paragraphs =
      split_paragraphs(render_template("methods.txt", make_all_fields(results)), "¶");
  for (const std::string& paragraph : paragraphs) section.blocks.emplace_back(Paragraph{paragraph});

  std::string text = join_strings(paragraphs);
  std::erase_if(text, [](char c) { return c == '(' || c == ','; });
  bool is_first = true;
  for (const std::string& line : split_paragraphs(std::string(get_template_file("references.txt")), "\n")) {
    const std::size_t bar = line.find(" | ");
    if (text.find(line.substr(0, bar)) == std::string::npos) continue;
    if (std::exchange(is_first, false)) section.blocks.emplace_back(Heading{"References"});
    section.blocks.emplace_back(Paragraph{line.substr(bar + 3)});
  }
}

}  // namespace deltabold::pipeline
