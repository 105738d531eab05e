#include "pipeline/regressors/effects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/design/estimability.hpp"
#include "pipeline/regressors/layout.hpp"

namespace deltabold::pipeline {
namespace {

/// Adds a regressor's column to the effect's last row, with what the column is built from.
void add_term(Effect& effect, const DesignLayout& design, const Regressor& regressor,
              const std::string& suffix, double weight) {
  effect.rows.back().push_back({regressor.name + suffix, weight});
  if (!regressor.modulator) return;
  const EventLayout& event = design.events[*regressor.event];
  const std::vector<std::string>& names = event.modulators[*regressor.modulator].model_names;
  effect.model_names.insert(effect.model_names.end(), names.begin(), names.end());
}

void add_row(Effect& effect, const DesignLayout& design, const expr::Expression& expression) {
  effect.rows.emplace_back();
  for (const expr::Term& term : expr::extract_linear_terms(expression)) {
    std::vector<std::string> valid;
    const std::size_t before = effect.rows.back().size();
    for (const Regressor& regressor : design.regressors) {
      for (const std::string& suffix : regressor.suffixes) {
        valid.push_back(regressor.name + suffix);
        if (term.name == valid.back() || term.name == regressor.full_name + suffix)
          add_term(effect, design, regressor, suffix, term.weight);
      }
    }
    if (effect.rows.back().size() == before) {
      throw InputError("unknown_name", expression.get_location(),
                       fmt::format("design \"{}\" has no regressor \"{}\"", design.name, term.name),
                       suggest_name(term.name, valid));
    }
  }
  if (std::ranges::all_of(effect.rows.back(), [](const expr::Term& term) { return term.weight == 0; })) {
    throw InputError("invalid_config", expression.get_location(),
                     fmt::format("the weights of \"{}\" are all 0", expression.get_source()),
                     "correct the contrast");
  }
}

/// The response itself or, for FIR, an F test of all its bins.
Effect make_regressor_effect(const DesignLayout& design, const Regressor& regressor) {
  Effect effect{design.name, regressor.name, !regressor.suffixes[0].empty(), {}, {regressor.full_name}};
  for (const std::string& suffix : regressor.suffixes) {
    if (!effect.is_f && !suffix.empty()) break;
    effect.rows.emplace_back();
    add_term(effect, design, regressor, suffix, 1);
  }
  return effect;
}

void add_effects(const DesignLayout& design, std::vector<Effect>& effects, ErrorCollector& errors) {
  std::vector<std::pair<std::string, SourceLocation>> names;
  for (const Regressor& regressor : design.regressors) {
    effects.push_back(make_regressor_effect(design, regressor));
    names.emplace_back(regressor.name, regressor.location);
  }
  for (const auto& contrast : design.config->contrasts) {
    errors.try_action([&] {
      const auto* rows = std::get_if<std::vector<expr::Expression>>(&contrast.value);
      if (rows != nullptr && rows->empty())
        throw InputError("invalid_config", contrast.location, "the F test is empty", "list its regressors");
      Effect effect{design.name, contrast.name, rows != nullptr};
      for (const expr::Expression& row :
           rows != nullptr ? *rows : std::vector{std::get<expr::Expression>(contrast.value)})
        add_row(effect, design, row);
      // Spelling out the contrast that a regressor has anyway does no harm.
      const auto is_same = [&](const Effect& existing) {
        return existing.get_name() == effect.get_name() && !effect.is_f && effect.rows[0].size() == 1 &&
               effect.rows[0][0].weight == 1 && effect.rows[0][0].name == existing.contrast;
      };
      if (std::ranges::any_of(effects, is_same)) return;
      effects.push_back(std::move(effect));
      names.emplace_back(contrast.name, contrast.location);
    });
  }
  errors.try_action([&] { check_names(names); });
}

}  // namespace

std::size_t count_independent_rows(const Effect& effect) {
  if (effect.rows.size() < 2) return 1;
  std::map<std::string, Eigen::Index> columns;
  for (const auto& row : effect.rows) {
    for (const expr::Term& term : row) columns.emplace(term.name, columns.size());
  }
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(std::ssize(effect.rows), std::ssize(columns));
  for (Eigen::Index row = 0; row < weights.rows(); ++row) {
    for (const expr::Term& term : effect.rows[row]) weights(row, columns[term.name]) += term.weight;
  }
  return design::find_independent_rows(weights).size();
}

std::vector<Effect> list_effects(const Config& config) {
  std::vector<Effect> effects;
  ErrorCollector errors;
  for (const DesignLayout& design : make_design_layouts(config)) add_effects(design, effects, errors);
  for (const auto& design : config.designs) {
    errors.try_action([&] { check_names(design.value.maps); });
    for (const auto& map : design.value.maps) effects.push_back({design.name, map.name});
  }
  errors.throw_errors();
  return effects;
}

const Effect& find_effect(const std::vector<Effect>& effects, const std::string& name,
                          const SourceLocation& location) {
  std::vector<std::string> valid;
  std::vector<std::string> fitting;
  const Effect* match = nullptr;
  for (const Effect& effect : effects) {
    std::vector<std::string> spellings = effect.aliases;
    spellings.push_back(effect.contrast);
    if (std::ranges::any_of(spellings,
                            [&](const std::string& alias) { return effect.design + "." + alias == name; }))
      return effect;
    valid.push_back(effect.get_name());
    if (std::ranges::count(spellings, name) == 0) continue;
    match = &effect;
    fitting.push_back(effect.get_name());
  }
  if (fitting.size() == 1) return *match;
  if (fitting.empty())
    throw InputError("unknown_name", location, fmt::format("unknown effect \"{}\"", name),
                     suggest_name(name, valid));
  throw InputError("ambiguous_name", location, fmt::format("several designs have \"{}\"", name),
                   "use one of: " + format_truncated_list(fitting));
}

std::filesystem::path get_design_directory(const std::string& design) {
  // A directory name may keep the underscores and hyphens that a BIDS label may not.
  const bool plain = design.find_first_of("/\\.") == std::string::npos;
  return std::filesystem::path("designs") / (plain ? design : bids::make_file_label(design));
}

std::filesystem::path get_map_path(const Study& study, const Subject& subject, const Effect& effect,
                                   std::string_view stat) {
  return get_design_directory(effect.design) / subject.get_directory_name() /
         fmt::format("{}_contrast-{}_stat-{}_statmap.nii.gz", study.get_stem(subject),
                     bids::make_file_label(effect.contrast), stat);
}

}  // namespace deltabold::pipeline
