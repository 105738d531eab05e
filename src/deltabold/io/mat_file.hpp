#pragma once

#include <string>
#include <utility>
#include <vector>

namespace deltabold::io {

/// A MATLAB value of one row: numbers, text, a cell array or a struct array.
struct MatValue {
  enum class Kind { numbers, text, cells, structs };

  Kind kind = Kind::numbers;
  std::vector<double> numbers;
  std::string text;
  /// The cells or, struct by struct, the value of each field.
  std::vector<MatValue> items;
  std::vector<std::string> fields;

  static MatValue make_row(std::vector<double> values) { return {Kind::numbers, std::move(values)}; }
  static MatValue make_string(std::string value) { return {Kind::text, {}, std::move(value)}; }
  static MatValue make_cells() { return {Kind::cells}; }
  static MatValue make_structs(std::vector<std::string> names) {
    return {Kind::structs, {}, {}, {}, std::move(names)};
  }
};

/// The bytes of a level-5 MAT file, which are the same for the same variables.
std::string to_mat(const std::vector<std::pair<std::string, MatValue>>& variables);

}  // namespace deltabold::io
