#pragma once

#include <nlohmann/json_fwd.hpp>

#include "deltabold/io/nifti.hpp"
#include "deltabold/space/mask.hpp"
#include "pipeline/load/study.hpp"
#include "pipeline/store/outputs.hpp"

// Result images, each with the sidecar that BIDS Derivatives requires. Paths are relative to the output
// directory.
namespace deltabold::pipeline {

/// `SpatialReference`, and `Space` if the study's is known.
nlohmann::ordered_json describe_space(const Study& study);

std::filesystem::path get_sidecar_path(std::filesystem::path image);
void write_sidecar(const std::filesystem::path& image, const nlohmann::ordered_json& metadata,
                   StepWriter& writer);

void write_map(const Study& study, const std::filesystem::path& path, const io::Grid& grid,
               std::span<const float> values, StepWriter& writer, const io::Intent& intent = {});
void write_mask(const Study& study, const std::filesystem::path& path, const space::Mask& mask,
                StepWriter& writer);

}  // namespace deltabold::pipeline
