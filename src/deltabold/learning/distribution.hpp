#pragma once

#include <string>

#include "deltabold/core/error.hpp"
#include "deltabold/core/random.hpp"

namespace deltabold::learning {

/// A parameter's prior, or its distribution over simulated participants. It is truncated at the parameter's
/// bounds.
struct Distribution {
  enum class Family {
    flat,
    uniform,      // from a to b
    beta,         // shapes a and b, on [0, 1]; stretched where the bounds reach further
    gamma,        // shape a, scale b
    normal,       // mean a, s.d. b
    lognormal,    // median a, log s.d. b
    logitnormal,  // mean a and s.d. b of to_logit(); the density is that of the logit
  };

  Family family = Family::flat;
  double a = 0;
  double b = 0;
  /// The distribution is that of the value divided by this.
  double scale = 1;

  /// Reads "flat" or a form such as "beta(1.1, 9)". Throws an InputError otherwise.
  static Distribution parse_text(const std::string& text, const SourceLocation& location);
  std::string to_string() const;

  /// Up to a constant.
  double compute_log_density(double value, double low, double high) const;
  /// NaN if next to none of the distribution lies between the bounds.
  double draw_value(Random& random, double low, double high) const;
};

/// The unbounded scale on which participants are normally distributed in a hierarchical fit.
double to_logit(double value, double low, double high);
double invert_logit(double logit, double low, double high);

}  // namespace deltabold::learning
