#include "deltabold/learning/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::learning {
namespace {

using enum Distribution::Family;

constexpr std::array family_names{"flat", "uniform", "beta", "gamma", "normal", "lognormal", "logitnormal"};

/// (shape - 1) ln x, which is 0 for a shape of 1 even at x = 0.
double compute_log_power(double x, double shape) { return shape == 1 ? 0 : (shape - 1) * std::log(x); }

double compute_log_bell(double x, double mean, double sd) {
  return -0.5 * (x - mean) * (x - mean) / (sd * sd);
}

bool is_proper(const Distribution& distribution) {
  if (distribution.family == uniform) return distribution.a < distribution.b;
  const bool has_mean = distribution.family == normal || distribution.family == logitnormal;
  return distribution.b > 0 && (has_mean || distribution.a > 0);
}

double draw_uncut(const Distribution& from, Random& random, double low, double high) {
  switch (from.family) {
    case flat:
      return random.draw_uniform(low, high);
    case uniform:
      return random.draw_uniform(from.a, from.b);
    case beta: {
      const double part = random.draw_gamma(from.a);
      return std::lerp(std::min(low, 0.0), std::max(high, 1.0), part / (part + random.draw_gamma(from.b)));
    }
    case gamma:
      return random.draw_gamma(from.a, from.b);
    case normal:
      return random.draw_normal(from.a, from.b);
    case lognormal:
      return from.a * std::exp(random.draw_normal(0, from.b));
    case logitnormal:
      return invert_logit(random.draw_normal(from.a, from.b), low, high);
  }
  return not_available;
}

}  // namespace

Distribution Distribution::parse_text(const std::string& text, const SourceLocation& location) {
  const std::string_view whole = trim_whitespace(text);
  if (whole == "flat") return {};
  const std::size_t open = whole.find('(');
  const std::size_t comma = whole.find(',');
  if (open < comma && comma != std::string_view::npos && whole.ends_with(')')) {
    const auto* name =
        std::find(family_names.begin() + 1, family_names.end(), trim_whitespace(whole.substr(0, open)));
    const std::optional<double> a = parse_number(trim_whitespace(whole.substr(open + 1, comma - open - 1)));
    const std::optional<double> b =
        parse_number(trim_whitespace(whole.substr(comma + 1, whole.size() - comma - 2)));
    if (name != family_names.end() && a && b) {
      const Distribution result{static_cast<Family>(name - family_names.begin()), *a, *b};
      if (is_proper(result)) return result;
    }
  }
  throw InputError("invalid_config", location, fmt::format("\"{}\" is not a distribution", text),
                   "write flat, uniform(low, high), beta(a, b), gamma(shape, scale), normal(mean, sd), "
                   "lognormal(median, log sd) or logitnormal(mean, sd), with positive shapes and spreads; "
                   "inside {braces}, put it in quotes");
}

std::string Distribution::to_string() const {
  const char* name = family_names[static_cast<std::size_t>(family)];
  return family == Family::flat ? name : fmt::format("{}({}, {})", name, a, b);
}

double Distribution::compute_log_density(double value, double low, double high) const {
  if (scale != 1)
    return Distribution{family, a, b}.compute_log_density(value / scale, low / scale, high / scale);
  switch (family) {
    case Family::flat:
      return 0;
    case Family::uniform:
      return value >= a && value <= b ? 0 : -std::numeric_limits<double>::infinity();
    case Family::beta:
      return compute_log_power(value - std::min(low, 0.0), a) +
             compute_log_power(std::max(high, 1.0) - value, b);
    case Family::gamma:
      return compute_log_power(value, a) - value / b;
    case Family::normal:
      return compute_log_bell(value, a, b);
    case Family::lognormal:
      return compute_log_bell(std::log(value / a), 0, b) - std::log(value);
    case Family::logitnormal:
      return compute_log_bell(to_logit(value, low, high), a, b);
  }
  return not_available;
}

double Distribution::draw_value(Random& random, double low, double high) const {
  for (int attempt = 0; attempt < 10000; ++attempt) {
    const double value = scale * draw_uncut(*this, random, low / scale, high / scale);
    if (value >= low && value <= high) return value;
  }
  return not_available;
}

double to_logit(double value, double low, double high) { return std::log((value - low) / (high - value)); }

double invert_logit(double logit, double low, double high) {
  return std::lerp(low, high, 1 / (1 + std::exp(-logit)));
}

}  // namespace deltabold::learning
