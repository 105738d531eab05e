#pragma once

#include "pipeline/regressors/designs.hpp"

// The voxels of one subject that the first level and the exports analyse. `runs` is SubjectDesigns::runs.
namespace deltabold::pipeline {

/// Empty if there is none. SPM's implicit mask replaces the preprocessing's mask, but not one that the config
/// names.
std::filesystem::path get_mask_file(const Config& config, const Run& run);

bool has_images(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs);

/// False if there are neither images nor mask files.
bool has_mask(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs);

/// The voxels that every run's mask has. Without a mask file, and under SPM's implicit mask, this reads the
/// first scan of each run. Throws an InputError if there are none.
space::Mask compute_mask(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs);

/// Of the images, mask files and settings behind compute_mask().
Fingerprint fingerprint_mask(const Study& study, const Subject& subject,
                             const std::vector<RunNuisance>& runs);

/// Checks that the subject's images and masks can be opened and are on one grid. Reads only headers.
void check_images(const Study& study, const Subject& subject);

/// With both files of each .hdr/.img pair.
std::vector<std::filesystem::path> list_image_files(const std::vector<std::filesystem::path>& images);

}  // namespace deltabold::pipeline
