#include "pipeline/first_level/design_writer.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "deltabold/core/text.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/store/map_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using analysis::VolumeSource;
using Json = nlohmann::ordered_json;

class DesignWriter : public analysis::DesignSink {
 public:
  DesignWriter(const Study& study, const Subject& subject, const ParticipantDesign& design, StepWriter& files)
      : study_(study), config_(study.config.first_level), subject_(subject), design_(design), files_(files) {}

  void write_single_trials(std::size_t run, const analysis::SingleTrialResult& result) override {
    const std::string suffix = fmt::format("event-{}_trials", bids::make_file_label(result.event));
    Json sidecar = make_sidecar();
    sidecar["Event"] = result.event;
    sidecar["Method"] = "least squares separate";
    write_volumes(get_run_path(run, suffix + ".nii.gz"), sidecar, result.volumes);
    io::Table table = io::make_table(result.rows);
    for (const auto& [name, means] : result.region_means) table.set_column("roi_" + name, means);
    files_.write_table(get_run_path(run, suffix + ".tsv"), table);
  }

  void write_betas(std::size_t run, const VolumeSource& betas) override {
    if (!config_.is_output_saved("betas")) return;
    Json sidecar = make_sidecar();
    sidecar["Columns"] = design_.columns;
    write_volumes(get_run_path(run, "betas.nii.gz"), sidecar, betas);
  }

  void write_residuals(std::size_t run, const VolumeSource& residuals, Eigen::Index df) override {
    const RunDesign& run_design = design_.runs[run];
    Json sidecar = make_sidecar();
    sidecar["RepetitionTime"] = run_design.sampling.tr;
    sidecar["DummyVolumesLeftOut"] = run_design.nuisance.dummy_volumes;
    sidecar["Whitened"] = config_.has_spm_noise();
    sidecar["DegreesOfFreedom"] = df;
    write_volumes(get_run_path(run, "residuals.nii.gz"), sidecar, residuals,
                  {residuals.volume_count, run_design.sampling.tr});
  }

  void write_fitted_mask(const space::Mask& mask) override {
    write_mask(study_, get_path("mask.nii.gz"), mask, files_);
  }

  void write_contrast(const Contrast& contrast, const analysis::ContrastResult& result) override {
    if (!result.incomplete_runs.empty())
      log_info(fmt::format("{}.{} omits the runs that cannot estimate it: {}", design_.name, contrast.name,
                           format_truncated_list(result.incomplete_runs)));
    const Effect effect{design_.name, contrast.name, contrast.is_f};
    Json sidecar = make_sidecar();
    sidecar["Contrast"] = contrast.name;
    sidecar["Runs"] = result.contributing_runs;
    sidecar["CombineRuns"] = config_.combine;
    sidecar["DegreesOfFreedom"] = result.df;
    if (contrast.is_f) sidecar["NumeratorDegreesOfFreedom"] = result.effects.volume_count;
    const auto write_statistic = [&](const char* stat, const VolumeSource& volumes,
                                     const io::Intent& intent) {
      sidecar["Statistic"] = stat;
      write_volumes(get_map_path(study_, subject_, effect, stat), sidecar, volumes, {.intent = intent});
    };
    using Code = io::Intent::Code;
    write_statistic("effect", result.effects, {Code::estimate});
    if (contrast.is_f) {
      write_statistic("F", result.statistic, {Code::f, double(result.effects.volume_count), result.df});
    } else {
      write_statistic("variance", result.variance, {});
      write_statistic("t", result.statistic, {Code::t, result.df});
    }
    write_statistic("z", result.z, {Code::z});
  }

  void write_quality(const std::vector<analysis::RunQualityRow>& rows, const VolumeSource& mean,
                     const VolumeSource& tsnr) override {
    files_.write_table(get_path("quality.tsv"), io::make_table(rows));
    const auto write_average = [&](const char* suffix, const char* description, const VolumeSource& volume) {
      Json sidecar{{"Description", description}, {"SmoothingFWHM", config_.smoothing}};
      sidecar.update(describe_space(study_));
      write_volumes(get_path(suffix), sidecar, volume);
    };
    write_average("boldref.nii.gz", "The mean of the runs' mean images", mean);
    write_average("tsnr.nii.gz", "The mean over runs of each voxel's mean over its standard deviation", tsnr);
  }

  void report_pooled_voxels(std::size_t voxel_count) override {
    log_detail(fmt::format("{}: {} pools {} voxels for design {}", subject_.get_name(), config_.noise,
                           voxel_count, design_.name));
  }

  void add_warning(const Diagnostic& warning) override { files_.add_warning(warning); }

 private:
  fs::path get_path(const std::string& suffix) const {
    return get_subject_path(study_, subject_, design_.name, suffix);
  }

  fs::path get_run_path(std::size_t run, const std::string& suffix) const {
    return get_design_directory(design_.name) / subject_.get_directory_name() /
           (design_.runs[run].stem + "_" + suffix);
  }

  Json make_sidecar() const {
    Json metadata{{"Design", design_.name},
                  {"EffectUnits", describe_effect_units(config_)},
                  {"Scaling", config_.scaling},
                  {"SmoothingFWHM", config_.smoothing},
                  {"SmoothingKernel", config_.kernel},
                  {"NoiseModel", config_.noise}};
    metadata.update(describe_space(study_));
    return metadata;
  }

  void write_volumes(const fs::path& path, const Json& sidecar, const VolumeSource& source,
                     io::WriteOptions options = {}) const {
    options.volume_count = source.volume_count;
    io::ImageWriter image(files_.stage_file(path), source.grid, options);
    std::vector<float> volume(source.grid.size(), not_available);
    for (std::size_t index = 0; index < source.volume_count; ++index) {
      source.fill_volume(index, volume);
      image.write_volumes(volume);
    }
    image.close();
    write_sidecar(path, sidecar, files_);
  }

  const Study& study_;
  const FirstLevelConfig& config_;
  const Subject& subject_;
  const ParticipantDesign& design_;
  StepWriter& files_;
};

}  // namespace

std::string describe_effect_units(const FirstLevelConfig& config) {
  const char* signal = config.scaling == "percent"  ? "percent of the voxel's mean"
                       : config.scaling == "global" ? "percent of the global signal"
                                                    : "the data's own units";
  if (config.convolution == RegressorsConfig::Convolution::spm) {
    return fmt::format("SPM's: {} per unit of the design's column", signal);
  }
  if (config.hrf == RegressorsConfig::Hrf::fir)
    return fmt::format("change in the bin, in {}, per unit of the regressor", signal);
  return fmt::format(
      "peak change, in {}, that an impulse or one second of an epoch causes per unit of the regressor",
      signal);
}

fs::path get_subject_path(const Study& study, const Subject& subject, const std::string& design,
                          const std::string& suffix) {
  return get_design_directory(design) / subject.get_directory_name() /
         (study.get_stem(subject) + "_" + suffix);
}

std::shared_ptr<analysis::DesignSink> make_design_writer(const Study& study, const Subject& subject,
                                                         const ParticipantDesign& design, StepWriter& files) {
  return std::make_shared<DesignWriter>(study, subject, design, files);
}

}  // namespace deltabold::pipeline
