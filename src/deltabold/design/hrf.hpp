#pragma once

#include <string>
#include <vector>

namespace deltabold::design {

enum class Hrf { canonical, canonical_time, canonical_time_dispersion, glover, fir };

/// The functions that each event is convolved with.
struct Basis {
  Hrf hrf = Hrf::canonical;
  int fir_bins = 0;
  double fir_bin_seconds = 0;

  /// What each function adds to a regressor's name: "", "_time", "_dispersion", or "_bin1" and on.
  std::vector<std::string> get_suffixes() const;
};

/// Each function at 0, step, 2 step, ... as SPM makes it: the response sums to 1 over 32 s, and its
/// derivatives are orthogonalised in turn. An FIR bin is 1 throughout.
std::vector<std::vector<double>> sample_basis(const Basis& basis, double step);

}  // namespace deltabold::design
