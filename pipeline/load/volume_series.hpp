#pragma once

#include <filesystem>
#include <vector>

namespace deltabold::pipeline {

/// The images among the files that a pattern matched for one run, which are in natural order. A .hdr/.img
/// pair counts once. Throws unless they are one image, or one unbroken series of numbered files.
std::vector<std::filesystem::path> resolve_volume_series(std::vector<std::filesystem::path> files);

}  // namespace deltabold::pipeline
