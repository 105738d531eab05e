#include "pipeline/config/first_level.hpp"

#include <algorithm>

#include "deltabold/space/smoothing.hpp"

namespace deltabold::pipeline {

space::Smoothing FirstLevelConfig::get_smoothing() const {
  return {smoothing, kernel == "spm" ? space::Kernel::spm : space::Kernel::gaussian};
}

bool FirstLevelConfig::is_output_saved(const std::string& output_name) const {
  return std::ranges::count(save, output_name) > 0;
}

void FirstLevelConfig::declare_keys(Keys& keys) {
  keys("preset", preset, "A bundle of values for the other keys. A key given beside it wins.")
      .set_choices({"spm"});
  RegressorsConfig::declare_keys(keys);
  keys("smoothing", smoothing, "Full width at half maximum, in mm.").set_range(0, 50);
  keys("kernel", kernel, "A Gaussian sampled at voxel centres, or SPM's, which is slightly wider.")
      .set_choices({"gaussian", "spm"});
  keys("mask", mask,
       "An image, on any grid, whose positive voxels are fitted. Default: the preprocessing's own, else one "
       "computed from the data.");
  keys("rois", rois, "Fits only the mask's voxels in these ROIs: spheres, masks or atlases under `rois`.")
      .omit_unless_given();
  keys("implicit_mask", implicit_mask,
       "SPM's rule, in place of the default mask: a voxel must exceed 0.8 of the global signal in every "
       "scan.");
  keys("scaling", scaling,
       "To percent of each voxel's mean in the run, or of the run's global signal as in SPM.")
      .set_choices({"percent", "global", "none"});
  keys("noise", noise,
       "ARMA(1,1) in each voxel, white noise, or SPM's AR(1) or FAST. `spm12_ar1` is AR(1) from the starting "
       "point of SPM12, whose t values differ in the third digit.")
      .set_choices({"auto", "none", "spm_ar1", "spm_fast", "spm12_ar1"});
  keys("combine", combine,
       "Runs are weighted by precision, or equally. `one_model` also gives them one noise variance, as SPM "
       "does.")
      .set_choices({"precision", "mean", "one_model"});
  keys("save", save, "Further images to write for each run.").set_choices({"betas", "residuals"});
}

void FirstLevelConfig::use_spm_defaults() {
  RegressorsConfig::use_spm_defaults();
  kernel = "spm";
  implicit_mask = true;
  scaling = "global";
  noise = "spm_ar1";
  combine = "one_model";
}

}  // namespace deltabold::pipeline
