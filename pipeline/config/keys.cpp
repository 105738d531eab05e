#include "pipeline/config/keys.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {

void read_items(const Node& node, Node::Kind kind, const std::function<void(const Node&)>& read) {
  if (node.kind == Node::Kind::empty) return;
  if (node.kind != kind) {
    if (kind == Node::Kind::list) return read(node);
    throw InputError(
        "invalid_config", node.location,
        fmt::format("{} needs keys with values", node.key.empty() ? "this" : '"' + node.key + '"'),
        "write {key: value}, or an indented line for each key, with a space after the colon");
  }
  constexpr std::size_t max_item_count = 10'000;
  if (node.items.size() > max_item_count) {
    throw InputError("limit_exceeded", node.location,
                     fmt::format("{} entries are over the limit of {}", node.items.size(), max_item_count),
                     "divide them among several configs");
  }
  ErrorCollector errors;
  for (const Node& item : node.items) errors.try_action([&] { read(item); });
  errors.throw_errors();
}

Key& Key::set_required() {
  rules_.required = true;
  return *this;
}

Key& Key::set_range(double low, double high) {
  rules_.range = {low, high};
  return *this;
}

Key& Key::set_choices(std::vector<std::string> choices) {
  rules_.choices = std::move(choices);
  return *this;
}

Key& Key::set_item_count(std::size_t items) {
  rules_.count = items;
  return *this;
}

Key& Key::omit_unless_given() {
  only_if_given_ = true;
  return *this;
}

void Key::validate_node(const Node& node) const {
  for (const Node& item : node.items) validate_node(item);
  if (node.kind != Node::Kind::scalar) return;
  if (!rules_.choices.empty() && std::ranges::count(rules_.choices, node.text) == 0) {
    throw InputError("unknown_name", node.location,
                     fmt::format("\"{}\" is not a value of {}", node.text, rules_.name),
                     suggest_name(node.text, rules_.choices));
  }
  const std::optional<double> number = parse_number(node.text);
  if (rules_.range && number && (*number < rules_.range->first || *number > rules_.range->second)) {
    throw InputError("invalid_value", node.location, fmt::format("{} cannot be {}", rules_.name, node.text),
                     fmt::format("give a value from {} to {}", rules_.range->first, rules_.range->second));
  }
}

Key& Keys::add_key(const char* name, const char* help, std::function<void(const Node&)> read,
                   std::function<Node()> write, Schema (*schema)()) {
  Key& key = keys_.emplace_back();
  key.rules_.name = name;
  key.rules_.help = help;
  key.read_ = std::move(read);
  key.write_ = std::move(write);
  key.get_schema_ = schema;
  return key;
}

Key& Keys::add_choice(const char* name, const char* help, const std::vector<std::string>& words,
                      std::size_t current, std::function<void(std::size_t)> set) {
  const auto read = [words, set = std::move(set)](const Node& node) {
    std::string word;
    Codec<std::string>::read_value(node, word);
    set(std::ranges::find(words, word) - words.begin());
  };
  Node written = current < words.size() ? Node::make_scalar(words[current]) : Node();
  return add_key(
             name, help, read, [written] { return written; }, &Codec<std::string>::get_schema)
      .set_choices(words);
}

void Section::read_keys(const Node& node) {
  location_ = node.key.empty() ? node.location : node.key_location;
  Keys declared;
  declare_keys(declared);
  std::vector<std::string> names;
  const Key* others = nullptr;
  for (const Key& key : declared.keys_) {
    if (key.rules_.name.empty()) {
      others = &key;
    } else {
      names.push_back(key.rules_.name);
    }
  }
  read_items(node, Node::Kind::map, [&](const Node& item) {
    given_[item.key] = item.key_location;
    const auto key = std::ranges::find_if(
        declared.keys_, [&](const Key& candidate) { return candidate.rules_.name == item.key; });
    if (key != declared.keys_.end() && &*key != others) {
      if (key->rules_.count != 0 && item.items.size() != key->rules_.count) {
        throw InputError("invalid_config", item.location,
                         fmt::format("{} needs {} values", item.key, key->rules_.count),
                         "write them as a list, in [square brackets]");
      }
      key->validate_node(item);
      key->read_(item);
    } else if (others != nullptr) {
      others->read_({Node::Kind::map, "", {item}});
    } else {
      throw InputError("unknown_name", item.key_location, fmt::format("unknown key \"{}\"", item.key),
                       suggest_name(item.key, names));
    }
  });
  for (const Key& key : declared.keys_) {
    if (key.rules_.required && !has_key(key.rules_.name)) {
      throw InputError("invalid_config", location_, fmt::format("the key \"{}\" is missing", key.rules_.name),
                       "add it: " + key.rules_.help);
    }
  }
  check_constraints();
}

Node Section::get_resolved_node() const {
  Keys declared;
  // `declare_keys` only binds the members; nothing is read into them here.
  const_cast<Section*>(this)->declare_keys(declared);
  Node map{Node::Kind::map};
  for (const Key& key : declared.keys_) {
    if (key.only_if_given_ && !has_key(key.rules_.name)) continue;
    Node value = key.write_();
    if (key.rules_.name.empty()) {
      map.items.insert(map.items.end(), value.items.begin(), value.items.end());
    } else if (value.kind != Node::Kind::list || !value.items.empty() || has_key(key.rules_.name)) {
      map.set_child(key.rules_.name, std::move(value));
    }
  }
  return map;
}

Schema make_schema(Section& section) {
  Keys declared;
  section.declare_keys(declared);
  Schema schema{Schema::Type::section};
  for (const Key& key : declared.keys_) {
    Schema type = key.get_schema_();
    Schema& part = schema.children.emplace_back(key.rules_);
    part.type = type.type;
    part.children = std::move(type.children);
    part.default_value = key.write_();
  }
  return schema;
}

}  // namespace deltabold::pipeline
