#pragma once

#include <memory>

#include "deltabold/analysis/first_level/design_sink.hpp"
#include "pipeline/regressors/designs.hpp"

namespace deltabold::pipeline {

/// The unit of the effect maps, for sidecars and the report.
std::string describe_effect_units(const FirstLevelConfig& config);

/// "mask.nii.gz", "quality.tsv", "tsnr.nii.gz" or "boldref.nii.gz", relative to the output directory.
std::filesystem::path get_subject_path(const Study& study, const Subject& subject, const std::string& design,
                                       const std::string& suffix);

/// Writes the first-level results of one design of one subject to `files`. The arguments must outlive it.
std::shared_ptr<analysis::DesignSink> make_design_writer(const Study& study, const Subject& subject,
                                                         const ParticipantDesign& design, StepWriter& files);

}  // namespace deltabold::pipeline
