#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "deltabold/expr/expression.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// A contrast of a design, or a set of maps made elsewhere.
struct Effect {
  std::string design;
  std::string contrast;
  bool is_f = false;
  /// Weights on the design's columns, by column name: one row for t, none for maps made elsewhere.
  std::vector<std::vector<expr::Term>> rows;
  /// Alternative names: "outcome.R_c" beside "R_c".
  std::vector<std::string> aliases;
  /// The models' signals and parameters in its modulators, as "model.name".
  std::vector<std::string> model_names;

  /// "components.R_c".
  std::string get_name() const { return design + "." + contrast; }
  bool is_external() const { return rows.empty(); }
};

/// The number of volumes in its effect map: its rows, less those that are combinations of earlier ones.
std::size_t count_independent_rows(const Effect& effect);

/// Every design's effects, from the config alone.
std::vector<Effect> list_effects(const Config& config);

/// By "design.contrast", or by the contrast alone where that is unique. Throws an InputError at `location`.
const Effect& find_effect(const std::vector<Effect>& effects, const std::string& name,
                          const SourceLocation& location);

/// "designs/<design>", relative to the output directory.
std::filesystem::path get_design_directory(const std::string& design);

/// A subject's first-level map of that `stat`, relative to the output directory. The effect map of an
/// F contrast has a volume per independent row. There is no file for a contrast that no run can estimate.
std::filesystem::path get_map_path(const Study& study, const Subject& subject, const Effect& effect,
                                   std::string_view stat);

}  // namespace deltabold::pipeline
