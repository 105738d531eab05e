#include "pipeline/config/reference.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {
namespace {

using Json = nlohmann::ordered_json;
using Type = Schema::Type;

Json make_json_schema(const Schema& shape, const Schema& key);

Json make_section_schema(const Schema& section) {
  Json schema{{"type", Json::array({"object", "null"})}, {"additionalProperties", false}};
  for (const Schema& key : section.children) {
    Json value = make_json_schema(key.name.empty() ? key.children[0] : key, key);
    value["description"] = key.help;
    if (key.default_value.kind == Node::Kind::scalar && !key.default_value.text.empty()) {
      const Json typed = Json::parse(key.default_value.text, nullptr, false);
      value["default"] = typed.is_discarded() ? Json(key.default_value.text) : typed;
    }
    (key.name.empty() ? schema["additionalProperties"] : schema["properties"][key.name]) = value;
    if (key.required) schema["required"].push_back(key.name);
  }
  return schema;
}

/// The choices and range of `key` apply to the scalars within it.
Json make_json_schema(const Schema& shape, const Schema& key) {
  const auto convert_child = [&](std::size_t i) { return make_json_schema(shape.children[i], key); };
  switch (shape.type) {
    case Type::any:
      return Json::object();
    case Type::boolean:
      return {{"type", "boolean"}};
    case Type::integer:
    case Type::number: {
      Json schema{{"type", shape.type == Type::integer ? "integer" : "number"}};
      if (key.range) schema.update({{"minimum", key.range->first}, {"maximum", key.range->second}});
      return schema;
    }
    case Type::list: {
      Json list{{"type", "array"}, {"items", convert_child(0)}};
      if (shape.count == 0) return {{"anyOf", Json::array({list, convert_child(0)})}};
      list.update({{"minItems", shape.count}, {"maxItems", shape.count}});
      return list;
    }
    case Type::named:
      return {{"type", Json::array({"object", "null"})}, {"additionalProperties", convert_child(0)}};
    case Type::either:
      return {{"anyOf", Json::array({convert_child(0), convert_child(1)})}};
    case Type::section:
      return make_section_schema(shape);
    default:
      // YAML reads a label such as 01, or the expression 0, as a number.
      if (key.choices.empty()) return {{"type", Json::array({"string", "number", "boolean"})}};
      Json choices = key.choices;
      for (const std::string& choice : key.choices) {
        if (const std::optional<double> number = parse_number(choice)) choices.push_back(*number);
      }
      return {{"enum", choices}};
  }
}

std::string format_type(const Schema& shape, const Schema& key) {
  const auto convert_child = [&](std::size_t i) { return format_type(shape.children[i], key); };
  if (shape.children.empty() && !key.choices.empty())
    return fmt::format("`{}`", fmt::join(key.choices, "`, `"));
  const std::string range =
      key.range ? fmt::format(", {:g} to {:g}", key.range->first, key.range->second) : "";
  // clang-format off
  switch (shape.type) {
    case Type::boolean:    return "true or false";
    case Type::integer:    return "whole number" + range;
    case Type::number:     return "number" + range;
    case Type::text:       return "name";
    case Type::path:       return "path";
    case Type::expression: return "expression";
    case Type::list:       return fmt::format("[{}, ...]", convert_child(0));
    case Type::named:      return fmt::format("{{name: {}}}", convert_child(0));
    case Type::either:     return fmt::format("{} or {}", convert_child(0), convert_child(1));
    case Type::section:    return "keys";
    default:               return "any";
  }
  // clang-format on
}

std::string format_default(const Schema& key) {
  if (key.required) return "required";
  std::vector<std::string> items;
  for (const Node& item : key.default_value.items) items.push_back(item.text);
  if (key.default_value.kind == Node::Kind::list && !items.empty() && !items[0].empty())
    return "`[" + join_strings(items) + "]`";
  return key.default_value.text.empty() ? "" : "`" + key.default_value.text + "`";
}

void add_tables(const Schema& shape, const std::string& path, std::string& text) {
  if (shape.type != Type::section) {
    for (const Schema& part : shape.children)
      add_tables(part, shape.type == Type::named ? path + ".NAME" : path, text);
    return;
  }
  text += fmt::format("\n## {}\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n",
                      path.empty() ? "Top level" : "`" + path + "`");
  for (const Schema& key : shape.children) {
    text += fmt::format("| {} | {} | {} | {} |\n", key.name.empty() ? "any other" : "`" + key.name + "`",
                        format_type(key.name.empty() ? key.children[0] : key, key), format_default(key),
                        boost::replace_all_copy(key.help, "|", "\\|"));
  }
  for (const Schema& key : shape.children)
    add_tables(key, path.empty() ? key.name : path + "." + key.name, text);
}

}  // namespace

std::string format_json_schema(const Schema& config) {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A deltabold study"}};
  schema.update(make_section_schema(config));
  return schema.dump(2) + "\n";
}

std::string format_reference_tables(const Schema& config) {
  std::string text =
      "# Keys of a study's config\n\nPrinted by `deltabold schema --markdown`. [The config](config.md) "
      "explains how they work together.\n";
  add_tables(config, "", text);
  return text;
}

}  // namespace deltabold::pipeline
