#pragma once

#include "pipeline/first_level/pass_step.hpp"
#include "pipeline/regressors/designs.hpp"

namespace deltabold::pipeline {

/// "comparisons/<name>", relative to the output directory.
std::filesystem::path get_comparison_directory(const std::string& comparison);
/// A subject's image of one design, relative to the output directory. `stat` is "likelihood" or
/// "logevidence".
std::filesystem::path get_comparison_path(const Study& study, const Subject& subject,
                                          const std::string& comparison, const std::string& design,
                                          const std::string& stat);
/// The names of the betas of a "likelihood" image, from its sidecar.
std::vector<std::string> read_likelihood_columns(const std::filesystem::path& image);

/// The comparison's designs, in the order of `config.designs`.
std::vector<ParticipantDesign> select_candidates(const ComparisonConfig& config,
                                                 const SubjectDesigns& designs);
/// Of the comparison's designs.
Fingerprint fingerprint_candidates(const ComparisonConfig& config, const SubjectDesigns& designs);

/// For each comparison with `maps`, the step that writes the subject's likelihood images.
std::vector<PassStep> list_comparison_steps(const Study& study, const Subject& subject,
                                            const SubjectDesigns& designs);

}  // namespace deltabold::pipeline
