#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "deltabold/core/error.hpp"

namespace deltabold::pipeline {

/// A piece of a YAML document, with its place. Scalars stay text, so "010" is never read as 8.
struct Node {
  enum class Kind { empty, scalar, path, list, map };

  Kind kind = Kind::empty;
  std::string text;
  /// A list's items, or a map's values in the order written.
  std::vector<Node> items;
  SourceLocation location;
  /// Set in a map's values.
  std::string key;
  SourceLocation key_location;

  static Node make_scalar(std::string text) { return {Kind::scalar, std::move(text)}; }
  /// The value of that key, or null.
  const Node* find_child(std::string_view name) const;
  /// Adds a value to a map, unless it is empty.
  void set_child(std::string name, Node value);
};

/// Refuses repeated keys, and documents past the limits on size and nesting.
Node read_yaml(const std::filesystem::path& file);

/// The same for `text`. `file` gives the locations, and the directory of relative paths.
Node parse_yaml(const std::string& text, const std::filesystem::path& file);

/// Paths are written relative to `base`.
std::string to_yaml(const Node& node, const std::filesystem::path& base);

}  // namespace deltabold::pipeline
