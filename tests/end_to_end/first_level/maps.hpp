#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "deltabold/io/nifti.hpp"

namespace deltabold::test {

/// A map of participant 01 under `output`.
inline std::filesystem::path get_statmap_path(const std::filesystem::path& output, const std::string& design,
                                              const std::string& contrast, const std::string& stat,
                                              const std::string& task = "") {
  return output / "designs" / design / "sub-01" /
         ("sub-01" + (task.empty() ? "" : "_task-" + task) + "_contrast-" + contrast + "_stat-" + stat +
          "_statmap.nii.gz");
}

inline std::vector<float> read_image_values(const std::filesystem::path& file) {
  return io::read_image(file).values;
}

}  // namespace deltabold::test
