#include "deltabold/design/hrf.hpp"

#include <cmath>

#include "deltabold/design/orthogonalise.hpp"

namespace deltabold::design {
namespace {

constexpr double response_seconds = 32;

double compute_gamma_density(double t, double mean, double scale) {
  if (t <= 0) return 0;
  const double shape = mean / scale;
  return std::exp((shape - 1) * std::log(t / scale) - t / scale) / (std::tgamma(shape) * scale);
}

/// A difference of gamma densities. The defaults are the canonical response (Friston et al. 1998).
struct DoubleGamma {
  double delay = 0;
  double dispersion = 1;
  double undershoot_mean = 16;
  double undershoot_dispersion = 1;
  double undershoot_ratio = 1.0 / 6;

  Eigen::VectorXd sample_response(double step) const {
    Eigen::VectorXd values(static_cast<Eigen::Index>(std::floor(response_seconds / step)) + 1);
    for (Eigen::Index i = 0; i < values.size(); ++i) {
      const double t = double(i) * step - delay;
      values[i] = compute_gamma_density(t, 6, dispersion) -
                  undershoot_ratio * compute_gamma_density(t, undershoot_mean, undershoot_dispersion);
    }
    return values / values.sum();
  }
};

/// Glover (1999), with the parameters that nilearn gives it.
constexpr DoubleGamma glover{0, 0.9, 12, 0.9, 0.48};

Eigen::MatrixXd make_fir_bins(const Basis& basis, double step) {
  const Eigen::Index width = std::max(1L, std::lround(basis.fir_bin_seconds / step));
  Eigen::MatrixXd bins = Eigen::MatrixXd::Zero(width * basis.fir_bins, basis.fir_bins);
  for (int bin = 0; bin < basis.fir_bins; ++bin) bins.col(bin).segment(bin * width, width).setOnes();
  return bins;
}

Eigen::MatrixXd sample_responses(const Basis& basis, double step) {
  const Eigen::VectorXd response = (basis.hrf == Hrf::glover ? glover : DoubleGamma()).sample_response(step);
  Eigen::MatrixXd functions(response.size(), basis.get_suffixes().size());
  functions.col(0) = response;
  if (functions.cols() > 1) functions.col(1) = response - DoubleGamma{.delay = 1}.sample_response(step);
  if (functions.cols() > 2)
    functions.col(2) = (response - DoubleGamma{.dispersion = 1.01}.sample_response(step)) / 0.01;
  orthogonalise_columns(functions);
  return functions;
}

}  // namespace

std::vector<std::string> Basis::get_suffixes() const {
  if (hrf == Hrf::canonical_time) return {"", "_time"};
  if (hrf == Hrf::canonical_time_dispersion) return {"", "_time", "_dispersion"};
  if (hrf != Hrf::fir) return {""};
  std::vector<std::string> bins;
  for (int bin = 1; bin <= fir_bins; ++bin) bins.push_back("_bin" + std::to_string(bin));
  return bins;
}

std::vector<std::vector<double>> sample_basis(const Basis& basis, double step) {
  const Eigen::MatrixXd functions =
      basis.hrf == Hrf::fir ? make_fir_bins(basis, step) : sample_responses(basis, step);
  std::vector<std::vector<double>> samples;
  for (const auto& function : functions.colwise()) samples.emplace_back(function.begin(), function.end());
  return samples;
}

}  // namespace deltabold::design
