#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "deltabold/core/text.hpp"
#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

InputError make_type_error(const Node& node, std::string_view expected) {
  const std::string owner = node.key.empty() ? "this item" : '"' + node.key + '"';
  if (node.kind == Node::Kind::empty) {
    return {"invalid_value", node.location, owner + " has no value",
            fmt::format("give {}, or remove it", expected)};
  }
  if (node.kind == Node::Kind::scalar) {
    return {"invalid_value", node.location, fmt::format("{} cannot be \"{}\"", owner, node.text),
            fmt::format("give {}", expected)};
  }
  return {"invalid_value", node.location, owner + " cannot be a list or a map",
          fmt::format("give {}; text that starts with {{ or [ needs 'quotes'", expected)};
}

const std::string& require_text(const Node& node, std::string_view expected) {
  if (node.kind != Node::Kind::scalar || node.text.empty()) throw make_type_error(node, expected);
  return node.text;
}

void parse_scalar(const Node& node, bool& value) {
  const std::string word = to_lower(require_text(node, "true or false"));
  value = word == "true" || word == "yes" || word == "on";
  if (!value && word != "false" && word != "no" && word != "off")
    throw make_type_error(node, "true or false");
}

void parse_scalar(const Node& node, std::integral auto& value) {
  const std::string& text = require_text(node, "a whole number");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) throw make_type_error(node, "a whole number");
}

void parse_scalar(const Node& node, double& value) {
  const std::optional<double> number = parse_number(require_text(node, "a number"));
  if (!number) throw make_type_error(node, "a number such as 2.5, with no unit");
  value = *number;
}

void parse_scalar(const Node& node, std::string& value) { value = require_text(node, "a name"); }

void parse_scalar(const Node& node, fs::path& value) {
  std::string text = require_text(node, "a path");
  if (const char* home = std::getenv("HOME"); home != nullptr && text.starts_with("~/"))
    text.replace(0, 1, home);
  value = fs::path(node.location.file).parent_path() / text;
  // "a/../b" is shortened only where that names the same file, which a link can prevent.
  const fs::path shorter = value.lexically_normal();
  try {
    if (fs::weakly_canonical(fs::absolute(shorter)) == fs::weakly_canonical(fs::absolute(value)))
      value = shorter;
  } catch (const fs::filesystem_error& error) {
    throw InputError("invalid_config", node.location,
                     "this path cannot be followed: " + error.code().message(),
                     "check it, and its folders' permissions");
  }
}

void parse_scalar(const Node& node, expr::Expression& value) {
  value = expr::Expression(require_text(node, "a column or an expression"), node.location);
}

void parse_scalar(const Node& node, Node& value) { value = node; }

Node format_scalar(const Node& value) { return value; }
Node format_scalar(const std::string& value) { return value.empty() ? Node() : Node::make_scalar(value); }
Node format_scalar(const fs::path& value) { return value.empty() ? Node() : Node{Node::Kind::path, value}; }
Node format_scalar(const expr::Expression& value) { return format_scalar(value.get_source()); }
Node format_scalar(std::integral auto value) { return Node::make_scalar(fmt::format("{}", value)); }
Node format_scalar(std::floating_point auto value) { return Node::make_scalar(format_number(value)); }

template <class T>
constexpr Schema::Type schema_type = std::integral<T> ? Schema::Type::integer : Schema::Type::any;
template <>
constexpr Schema::Type schema_type<bool> = Schema::Type::boolean;
template <>
constexpr Schema::Type schema_type<double> = Schema::Type::number;
template <>
constexpr Schema::Type schema_type<std::string> = Schema::Type::text;
template <>
constexpr Schema::Type schema_type<fs::path> = Schema::Type::path;
template <>
constexpr Schema::Type schema_type<expr::Expression> = Schema::Type::expression;

}  // namespace

template <class T>
void Codec<T>::read_value(const Node& node, T& value) {
  parse_scalar(node, value);
}

template <class T>
Node Codec<T>::write_value(const T& value) {
  return format_scalar(value);
}

template <class T>
Schema Codec<T>::get_schema() {
  return {schema_type<T>};
}

template struct Codec<bool>;
template struct Codec<int>;
template struct Codec<std::uint64_t>;
template struct Codec<double>;
template struct Codec<std::string>;
template struct Codec<fs::path>;
template struct Codec<expr::Expression>;
template struct Codec<Node>;

}  // namespace deltabold::pipeline
