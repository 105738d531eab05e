#include "pipeline/config/regressors.hpp"

namespace deltabold::pipeline {

void MicrotimeConfig::declare_keys(Keys& keys) {
  keys("resolution", resolution, "Time bins per scan.").set_range(1, 1000);
  keys("onset", onset,
       "The bin, from 1, at which each scan is sampled. Default: the time that the sidecar gives or, on "
       "SPM's grid, half the resolution.")
      .set_range(1, 1000);
}

void MicrotimeConfig::check_constraints() const {
  if (onset && *onset > resolution) {
    throw InputError("invalid_config", get_location("onset"), "the microtime onset is past the last bin",
                     "give an onset from 1 to the resolution");
  }
}

void FirConfig::declare_keys(Keys& keys) {
  keys("length", length, "The window after each event, in seconds.").set_range(0.1, 120);
  keys("bins", bins, "Bins in that window. They should be no shorter than the TR.").set_range(1, 200);
}

void RegressorsConfig::declare_keys(Keys& keys) {
  keys.add_enum_key("hrf", hrf,
                    {{"canonical", Hrf::canonical},
                     {"canonical+time", Hrf::canonical_time},
                     {"canonical+time+dispersion", Hrf::canonical_time_dispersion},
                     {"glover", Hrf::glover},
                     {"fir", Hrf::fir}},
                    "The haemodynamic response.");
  keys("fir", fir, "The bins of `hrf: fir`.").omit_unless_given();
  keys.add_enum_key(
      "convolution", convolution, {{"exact", Convolution::exact}, {"spm", Convolution::spm}},
      "In continuous time with a response that peaks at 1, or on SPM's microtime grid and in its units.");
  keys("microtime", microtime,
       "SPM's time grid. Its onset also sets the sampling time of exact convolution.");
  keys("centre", centre, "The default for events' `centre`.");
  keys("orthogonalise", orthogonalise, "The default for events' `orthogonalise`.");
  keys("high_pass", high_pass,
       "The cut-off period in seconds; 0 for none. Default: 128, unless `confounds` brings cosines of its "
       "own.")
      .set_range(0, 1e6);
  keys("confounds", confounds,
       "Named sets, columns, or patterns with `*`. Default: `[motion]` where there is a confounds table.");
  keys("censor", censor, "Leaves out scans whose framewise displacement exceeds this many mm.")
      .set_range(0.001, 100);
  keys("dummy_volumes", dummy_volumes,
       "Scans to drop from the start of each run. Onsets still count from the file's first volume.")
      .set_range(0, 10'000);
}

void RegressorsConfig::check_constraints() const {
  if (has_key("fir") && hrf != Hrf::fir)
    throw InputError("invalid_config", get_location("fir"), "\"fir\" has no effect on this hrf",
                     "set hrf: fir, or remove it");
}

void RegressorsConfig::use_spm_defaults() {
  convolution = Convolution::spm;

  centre = false;
  orthogonalise = true;
}

}  // namespace deltabold::pipeline
