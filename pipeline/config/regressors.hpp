#pragma once

#include "deltabold/design/hrf.hpp"
#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

struct MicrotimeConfig : Section {
  int resolution = 16;
  std::optional<int> onset;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct FirConfig : Section {
  double length = 20;
  int bins = 10;

  void declare_keys(Keys& keys) override;
};

/// The keys of `first_level` that shape the design matrix.
struct RegressorsConfig : Section {
  using Hrf = design::Hrf;
  enum class Convolution { exact, spm };

  Hrf hrf = Hrf::canonical;
  FirConfig fir;
  Convolution convolution = Convolution::exact;
  MicrotimeConfig microtime;
  bool centre = true;
  bool orthogonalise = false;
  std::optional<double> high_pass;
  std::optional<std::vector<std::string>> confounds;
  std::optional<double> censor;
  int dummy_volumes = 0;

  design::Basis get_basis() const { return {hrf, fir.bins, fir.length / fir.bins}; }

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
  /// Sets the values of `preset: spm`. The user's own keys are read afterwards, and so win.
  virtual void use_spm_defaults();
};

}  // namespace deltabold::pipeline
