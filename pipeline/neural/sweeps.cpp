#include "pipeline/neural/sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/neural/parameter_sweep.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/config/model_declaration.hpp"
#include "pipeline/first_level/spec.hpp"
#include "pipeline/fit/setup.hpp"
#include "pipeline/neural/result_writing.hpp"
#include "pipeline/regressors/nuisance.hpp"

namespace deltabold::pipeline {
namespace {

std::vector<double> make_checked_grid(const SweepConfig& config, const learning::Parameter& parameter) {
  std::vector<double> grid =
      analysis::make_sweep_grid({config.values, config.range, config.points}, parameter);
  for (const double value : grid)
    check_value(parameter, value, config.get_location(config.values.empty() ? "range" : "values"));
  return grid;
}

const ModelSetup& find_setup(const SweepConfig& config, const std::vector<ModelSetup>& setups) {
  std::vector<std::string> known;
  for (const ModelSetup& setup : setups) {
    for (const learning::Parameter& parameter : setup.model.parameters) {
      known.push_back(setup.name + "." + parameter.name);
      if (known.back() == config.parameter) return setup;
    }
  }
  throw InputError("invalid_config", config.get_location("parameter"),
                   fmt::format("no model has the parameter \"{}\"", config.parameter),
                   known.empty() ? "add a model under models" : suggest_name(config.parameter, known));
}

template <class Named>
auto& find_named_value(Named& values, const std::string& name) {
  return std::ranges::find(values, name, &NamedValues::value_type::first)->second;
}

/// Resolves one entry of `sweeps`. It refers to its arguments.
class Sweep {
 public:
  Sweep(const Entry<SweepConfig>& entry, SubjectRoiMasks& regions, const std::vector<ModelSetup>& setups)
      : config_(entry.value),
        study_(regions.get_study()),
        values_(regions.get_values()),
        setup_(find_setup(config_, setups)) {
    const std::size_t parameter_index =
        get_parameter_index(setup_.model, config_.parameter.substr(setup_.name.size() + 1), entry.location);
    std::vector<double> grid = make_checked_grid(config_, setup_.model.parameters[parameter_index]);
    const Effect effect =
        find_effect(list_effects(study_.config), config_.effect, config_.get_location("effect"));
    layout_ = find_design_layout(study_.config, effect.design, config_.get_location("effect"));
    rois_ = regions.require_regions(config_.rois, config_);
    if (effect.is_f) {
      throw InputError(
          "invalid_config", config_.get_location("effect"),
          fmt::format("{} is an F contrast, but effect requires a t contrast", effect.get_name()),
          "name a t contrast of that design; the log evidence includes all of its regressors");
    }
    spec_ = {.name = entry.name,
             .location = config_.get_location(),
             .parameter_name = config_.parameter,
             .model = &setup_.model,
             .parameter_index = parameter_index,
             .grid = std::move(grid),
             .design_name = layout_.name,
             .contrast_name = effect.contrast,
             .combine = make_first_level_spec(study_.config.first_level).combine};
  }

  void check_sweep() const {
    const auto is_different = [&](std::size_t subject) {
      const SubjectDesigns points = build_designs(subject);
      return std::ranges::any_of(points.designs, [&](const ParticipantDesign& design) {
        return points.compute_fingerprint(design).get_digest() !=
               points.compute_fingerprint(points.designs[0]).get_digest();
      });
    };
    if (std::ranges::any_of(study_.list_selected_subjects(), is_different)) return;
    throw InputError(
        "invalid_config", config_.get_location("parameter"),
        fmt::format("the design \"{}\" is the same at every value of {}", layout_.name, config_.parameter),
        "name the effect of a design whose regressors depend on that parameter");
  }

  Fingerprint fingerprint_inputs(std::size_t subject) const {
    Fingerprint inputs = Fingerprint()
                             .add_text(spec_.name)
                             .add_settings(config_.get_resolved_node())
                             .add_numbers(spec_.grid)
                             .add_number(get_estimate(subject));
    for (const Region* region : rois_) inputs.add_text(region->name);
    const SubjectDesigns points = build_designs(subject);
    for (const ParticipantDesign& design : points.designs)
      inputs.add_text(points.compute_fingerprint(design).get_digest());
    return inputs;
  }

  analysis::SweepResult run_sweep(const analysis::NeuralSample& sample, const RoiSeries& series,
                                  Diagnostics& diagnostics) const {
    return analysis::run_parameter_sweep(
        spec_, sample, [&](std::size_t subject) { return load_subject(subject); }, series.make_source(rois_),
        diagnostics);
  }

 private:
  double get_estimate(std::size_t subject) const {
    return find_named_value(values_.measures, config_.parameter)[subject];
  }

  analysis::SweepSubject load_subject(std::size_t subject) const {
    analysis::SweepSubject inputs{.estimate = get_estimate(subject),
                                  .trials = &setup_.trials.by_subject[subject]};
    for (const learning::Parameter& parameter : setup_.model.parameters)
      inputs.parameters.push_back(
          find_named_value(values_.parameters, setup_.name + "." + parameter.name)[subject]);
    const std::vector<RunNuisance> runs = build_nuisances(study_, study_.subjects[subject]);
    inputs.build_design = [this, subject, runs](double value, learning::Signals signals) {
      ModelValues values{std::vector<NamedValues>(values_.signals.size()), values_.parameters};
      values.signals[subject] = values_.signals[subject];
      find_named_value(values.parameters, config_.parameter)[subject] = value;
      const std::vector<std::string> names = setup_.model.list_signal_names();
      for (std::size_t i = 0; i < names.size(); ++i)
        find_named_value(values.signals[subject], setup_.name + "." + names[i]) = std::move(signals[i]);
      return build_design(study_, values, subject, layout_, runs);
    };
    inputs.build_fitted_design = [this, subject, runs] {
      return build_design(study_, values_, subject, layout_, runs);
    };
    return inputs;
  }

  /// The design at each value of the grid, followed by the fitted design.
  SubjectDesigns build_designs(std::size_t subject) const {
    SubjectDesigns points{{}, analysis::build_sweep_designs(spec_, load_subject(subject))};
    for (const RunDesign& run : points.designs.back().runs) points.runs.push_back(run.nuisance);
    return points;
  }

  const SweepConfig& config_;
  const Study& study_;
  const ModelValues& values_;
  const ModelSetup& setup_;
  DesignLayout layout_;
  RegionList rois_;
  analysis::SweepSpec spec_;
};

}  // namespace

void check_sweeps(SubjectRoiMasks& regions) {
  const Study& study = regions.get_study();
  if (study.config.sweeps.empty()) return;
  const std::vector<ModelSetup> setups = prepare_models(study);
  ErrorCollector errors;
  for (const Entry<SweepConfig>& entry : study.config.sweeps)
    errors.try_action([&] { Sweep(entry, regions, setups).check_sweep(); });
  errors.throw_errors();
}

void write_sweeps(SubjectRoiMasks& regions, const RoiSeries& series, Outputs& outputs) {
  const Study& study = regions.get_study();
  if (study.config.sweeps.empty()) return;
  const std::vector<ModelSetup> setups = prepare_models(study);
  std::vector<Sweep> sweeps;
  Fingerprint inputs;
  for (const Entry<SweepConfig>& entry : study.config.sweeps) {
    const Sweep& sweep = sweeps.emplace_back(entry, regions, setups);
    inputs.add_text(
        series.fingerprint_inputs([&](std::size_t subject) { return sweep.fingerprint_inputs(subject); })
            .get_digest());
  }
  outputs.run_step({Stage::rois, "sweeps"}, inputs, [&](StepWriter& writer) {
    const analysis::NeuralSample sample = regions.make_sample();
    analysis::SweepResult all;
    Diagnostics diagnostics;
    for (const Sweep& sweep : sweeps) {
      const analysis::SweepResult result = sweep.run_sweep(sample, series, diagnostics);
      append_result_rows(all.values, result.values);
      append_result_rows(all.peaks, result.peaks);
      append_result_rows(all.group, result.group);
    }
    for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
    writer.write_table("sweeps/values.tsv", make_subject_result_table(study, all.values));
    writer.write_table("sweeps/peaks.tsv", make_subject_result_table(study, all.peaks));
    writer.write_table("sweeps/group.tsv", io::make_table(all.group));
  });
}

}  // namespace deltabold::pipeline
