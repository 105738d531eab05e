#pragma once

#include <filesystem>
#include <string>

#include "deltabold/io/nifti.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// The BIDS space in a file's name, with its cohort; empty if it has none.
std::string find_space(const std::filesystem::path& file);

/// The space of the study's images, or else the one in the names of its maps; empty if unknown.
std::string find_space(const Study& study);

/// Whether a BIDS space is specific to one participant, and so not a template.
bool is_native_space(const std::string& space);

/// Throws if an ROI or atlas in `space` is incompatible with the study's data, and warns of another template.
/// An empty `space` matches any template.
void check_space(const Study& study, const std::string& space, const SourceLocation& location);

void warn_if_forms_disagree(const io::Header& header, Diagnostics& diagnostics);

}  // namespace deltabold::pipeline
