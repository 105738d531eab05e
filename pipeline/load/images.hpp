#pragma once

#include "pipeline/load/sources.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// Whether the name of a BOLD file marks it as smoothed, as desc-smoothAROMAnonaggr and SPM's swr*.nii do.
bool is_smoothed_image(const std::filesystem::path& file);

/// Gives each selected subject's runs their image, mask, confounds table and timing.
void attach_images(Study& study, const Sources& sources, LoadLevel load_level, ErrorCollector& errors);

}  // namespace deltabold::pipeline
