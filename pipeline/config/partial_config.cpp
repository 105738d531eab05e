#include "pipeline/config/partial_config.hpp"

#include <algorithm>

namespace deltabold::pipeline {
namespace {

/// A map's location is ignored, because it equals that of its first key.
bool has_reported_error(const Node& node, const InputError& errors) {
  return std::ranges::any_of(errors.get_errors(), [&](const Diagnostic& error) {
    return (!node.key.empty() && error.location == node.key_location) ||
           (node.kind != Node::Kind::map && error.location == node.location);
  });
}

std::size_t remove_invalid_runs(Node& node, const InputError& errors) {
  std::size_t count =
      std::erase_if(node.items, [&](const Node& item) { return has_reported_error(item, errors); });
  for (Node& item : node.items) count += remove_invalid_runs(item, errors);
  return count;
}

}  // namespace

std::optional<Config> read_partial_config(const Node& document, const InputError& errors) {
  Node rest = document;
  for (Node& section : rest.items) {
    if (section.kind == Node::Kind::map && has_reported_error(section, errors)) return std::nullopt;
    const bool has_format_setting = section.key == "dataset" || section.key == "trials";
    if (has_format_setting && remove_invalid_runs(section, errors) > 0) return std::nullopt;
  }
  remove_invalid_runs(rest, errors);
  std::optional<Config> config;
  ErrorCollector().try_action([&] { config = read_config(rest); });
  return config;
}

}  // namespace deltabold::pipeline
