#pragma once

#include "deltabold/analysis/design/events.hpp"
#include "pipeline/config/config.hpp"

namespace deltabold::pipeline {

using analysis::missed_event;

struct ModulatorLayout {
  std::string name;
  SourceLocation location;
  /// One for each part of the event.
  std::vector<expr::Expression> values;
  /// The regressor's name for each power: the short one where that is unique.
  std::vector<std::string> powers;
  /// The models' signals and parameters that it reads.
  std::vector<std::string> model_names;
};

struct EventPart {
  expr::Expression onset;
  expr::Expression duration;
  expr::Expression where;

  /// Whether the onset comes from the `onset` column alone.
  bool starts_at_onset() const;
};

struct EventLayout {
  std::string name;
  SourceLocation location;
  std::vector<EventPart> parts;
  std::vector<ModulatorLayout> modulators;
  bool centre = true;
  bool orthogonalise = false;
  std::optional<bool> standardise;
  bool separate_missing = false;

  analysis::EventSpec make_spec() const;
};

/// A regressor, which has a column for each basis function.
struct Regressor {
  std::string name;
  /// "event.modulator", or the same as `name`.
  std::string full_name;
  SourceLocation location;
  std::vector<std::string> suffixes;
  /// Indices into DesignLayout::events and its modulators, where they apply.
  std::optional<std::size_t> event;
  std::optional<std::size_t> modulator;
};

/// A design with its defaults resolved and its regressors named, which needs no data.
struct DesignLayout {
  std::string name;
  const DesignConfig* config = nullptr;
  std::vector<EventLayout> events;
  /// The events' in order, then the continuous ones.
  std::vector<Regressor> regressors;
};

/// The models' signals and parameters that the expression reads, as "model.name".
std::vector<std::string> list_model_names(const expr::Expression& expression, const Config& config);

/// For each design that has events. They refer to `config`.
std::vector<DesignLayout> make_design_layouts(const Config& config);

}  // namespace deltabold::pipeline
