#include "deltabold/analysis/fit/estimate_bias.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/prior_mode.hpp"

namespace deltabold::analysis {
namespace {

using Bounds = std::map<std::string, std::pair<double, double>>;

/// The bounds of each estimate that `measure` reads. Imported estimates count, and constants do not.
Bounds find_bounds(std::span<const FittedModel> models, const expr::Expression& measure) {
  Bounds bounds;
  for (const FittedModel& model : models) {
    const ModelSpec& spec = *model.spec;
    if (!spec.list_free_names().empty()) bounds[spec.name + ".pseudo_r2"] = {0, 1};
    for (std::size_t index = 0; index < spec.model.parameters.size(); ++index) {
      const learning::Parameter& parameter = spec.model.parameters[index];
      const auto is_different = [&](const auto& row) { return row[index] != model.values.front()[index]; };
      if (spec.is_free(index) || std::ranges::any_of(model.values, is_different))
        bounds[spec.name + "." + parameter.name] = {parameter.low, parameter.high};
    }
  }
  const std::vector<std::string> names = measure.list_names();
  std::erase_if(bounds, [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
  return bounds;
}

}  // namespace

bool is_bounded_at_zero(const MeasureSource& source, const expr::Expression& measure,
                        std::span<const std::size_t> rows) {
  constexpr int draw_count = 200;
  // On the logit scale, so that many draws are close to each bound.
  constexpr double draw_sd = 5;
  const Bounds bounds = find_bounds(source.models, measure);
  if (bounds.empty()) return false;
  // The first evaluation is of the estimates, and the others are of random values within the bounds.
  NamedValues probe = source.measures;
  Random random(0, "bounds of a measure");
  bool has_positive = false, has_negative = false;
  for (int draw = 0; draw <= draw_count; ++draw) {
    // A draw may be outside the domain of a logarithm or a root.
    ErrorCollector().try_action([&] {
      for (const double value : expr::evaluate_numbers(measure, source.make_scope(probe), rows)) {
        has_positive |= value > 0;
        has_negative |= value < 0;
      }
    });
    if (has_positive && has_negative) return false;
    for (auto& [name, column] : probe) {
      const auto range = bounds.find(name);
      if (range == bounds.end()) continue;
      for (double& value : column)
        value =
            learning::invert_logit(random.draw_normal(0, draw_sd), range->second.first, range->second.second);
    }
  }
  return true;
}

bool is_biased_by_prior(const MeasureSource& source, const expr::Expression& measure,
                        std::span<const std::size_t> rows) {
  const std::vector<std::string> names = measure.list_names();
  NamedValues at_modes;
  std::set<std::string> priors;
  for (const FittedModel& model : source.models) {
    const ModelSpec& spec = *model.spec;
    for (std::size_t index = 0; index < spec.model.parameters.size(); ++index) {
      const learning::Parameter& parameter = spec.model.parameters[index];
      const std::string name = spec.name + "." + parameter.name;
      if (spec.method == learning::Method::ml || !spec.is_free(index) || std::ranges::count(names, name) == 0)
        continue;
      if (spec.method == learning::Method::hierarchical) return true;
      priors.insert(parameter.prior.to_string());
      at_modes.emplace_back(name, std::vector(spec.given.size(), learning::find_prior_mode(parameter)));
    }
  }
  if (priors.size() != 1) return priors.size() > 1;
  // The first column of a name is the one that is read.
  at_modes.insert(at_modes.end(), source.measures.begin(), source.measures.end());
  bool is_zero = false;
  ErrorCollector().try_action([&] {
    is_zero = std::ranges::none_of(expr::evaluate_numbers(measure, source.make_scope(at_modes), rows),
                                   [](double value) { return std::abs(value) > 1e-12; });
  });
  return !is_zero;
}

}  // namespace deltabold::analysis
