#pragma once

// A section of a config declares each key once, in `declare_keys`:
//
//   keys("smoothing", smoothing, "Full width at half maximum, in mm.").range(0, 30);
//
// Reading, validation, the resolved config, the JSON Schema and the reference page follow from that.
// The member's initial value is the default.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "deltabold/expr/expression.hpp"
#include "pipeline/config/node.hpp"

namespace deltabold::pipeline {

class Keys;

class Section {
 public:
  Section() = default;
  Section(const Section&) = default;
  Section(Section&&) = default;
  Section& operator=(const Section&) = default;
  Section& operator=(Section&&) = default;
  virtual ~Section() = default;

  virtual void declare_keys(Keys& keys) = 0;
  /// Rules that span keys. Called after the section is read; throws InputError.
  virtual void check_constraints() const {}

  /// Whether the user wrote that key. The resolved config writes out every default, so where
  /// "left out" means something, use std::optional instead.
  bool has_key(const std::string& key) const { return given_.contains(key); }
  /// Where the key stands, or the section if the key was left out.
  const SourceLocation& get_location(const std::string& key = "") const {
    return has_key(key) ? given_.at(key) : location_;
  }

  void read_keys(const Node& node);
  /// With every default written out.
  Node get_resolved_node() const;

 private:
  SourceLocation location_;
  std::map<std::string, SourceLocation> given_;
};

/// An entry of a map whose keys are the user's own names.
template <class T>
struct Entry {
  std::string name;
  SourceLocation location;
  T value;
};

template <class T>
using Named = std::vector<Entry<T>>;

template <class T>
const Entry<T>* find_entry(const Named<T>& entries, std::string_view name) {
  for (const Entry<T>& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

template <class T>
std::vector<std::string> list_entry_names(const Named<T>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry<T>& entry : entries) names.push_back(entry.name);
  return names;
}

/// What a value may look like, for the JSON Schema and the reference page.
struct Schema {
  enum class Type { any, boolean, integer, number, text, path, expression, list, named, section, either };

  Type type = Type::any;
  /// A section's keys, the alternatives, or the one item type of a list or map.
  std::vector<Schema> children;
  /// For a key. A key without a name stands for all other names.
  std::string name;
  std::string help;
  Node default_value;
  bool required = false;
  /// These apply to every scalar within the value.
  std::vector<std::string> choices;
  std::optional<std::pair<double, double>> range;
  /// For a list; 0 is any.
  std::size_t count = 0;
};

Schema make_schema(Section& section);

/// Reads, writes and describes one type of value. A null `write_value` result is left out.
template <class T>
struct Codec {
  static void read_value(const Node& node, T& value);
  static Node write_value(const T& value);
  static Schema get_schema();
  static bool accepts_node(const Node& node) { return node.kind == Node::Kind::scalar; }
};

// The scalars, and Node itself for a value of any form.
extern template struct Codec<bool>;
extern template struct Codec<int>;
extern template struct Codec<std::uint64_t>;
extern template struct Codec<double>;
extern template struct Codec<std::string>;
extern template struct Codec<std::filesystem::path>;
extern template struct Codec<expr::Expression>;
extern template struct Codec<Node>;

template <std::derived_from<Section> T>
struct Codec<T> {
  static void read_value(const Node& node, T& value) { value.read_keys(node); }
  static Node write_value(const T& value) { return value.get_resolved_node(); }
  static Schema get_schema() {
    T example;
    return make_schema(example);
  }
  static bool accepts_node(const Node& node) {
    return node.kind == Node::Kind::map || node.kind == Node::Kind::empty;
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static void read_value(const Node& node, std::optional<T>& value) {
    Codec<T>::read_value(node, value ? *value : value.emplace());
  }
  static Node write_value(const std::optional<T>& value) {
    return value ? Codec<T>::write_value(*value) : Node();
  }
  static Schema get_schema() { return Codec<T>::get_schema(); }
};

/// Calls `read` on each item of a list or map, and reports all their errors together.
void read_items(const Node& node, Node::Kind kind, const std::function<void(const Node&)>& read);

/// One value stands for a list of one.
template <class T>
struct Codec<std::vector<T>> {
  static void read_value(const Node& node, std::vector<T>& values) {
    values.clear();
    read_items(node, Node::Kind::list,
               [&](const Node& item) { Codec<T>::read_value(item, values.emplace_back()); });
  }
  static Node write_value(const std::vector<T>& values) {
    Node list{Node::Kind::list};
    for (const T& value : values) list.items.push_back(Codec<T>::write_value(value));
    return list;
  }
  static Schema get_schema() { return {Schema::Type::list, {Codec<T>::get_schema()}}; }
  static bool accepts_node(const Node& node) { return node.kind == Node::Kind::list; }
};

template <class T>
struct Codec<std::vector<Entry<T>>> {
  static void read_value(const Node& node, Named<T>& entries) {
    read_items(node, Node::Kind::map, [&](const Node& item) {
      entries.push_back({item.key, item.key_location, T()});
      Codec<T>::read_value(item, entries.back().value);
    });
  }
  static Node write_value(const Named<T>& entries) {
    Node map{entries.empty() ? Node::Kind::empty : Node::Kind::map};
    for (const Entry<T>& entry : entries) map.set_child(entry.name, Codec<T>::write_value(entry.value));
    return map;
  }
  static Schema get_schema() { return {Schema::Type::named, {Codec<T>::get_schema()}}; }
  static bool accepts_node(const Node& node) { return node.kind == Node::Kind::map; }
};

/// The alternatives differ in form (scalar, list or map). The first one reports a wrong form.
template <class First, class Second>
struct Codec<std::variant<First, Second>> {
  static void read_value(const Node& node, std::variant<First, Second>& value) {
    if (Codec<Second>::accepts_node(node))
      return Codec<Second>::read_value(node, value.template emplace<Second>());
    Codec<First>::read_value(node, value.template emplace<First>());
  }
  static Node write_value(const std::variant<First, Second>& value) {
    return value.index() == 0 ? Codec<First>::write_value(std::get<0>(value))
                              : Codec<Second>::write_value(std::get<1>(value));
  }
  static Schema get_schema() {
    return {Schema::Type::either, {Codec<First>::get_schema(), Codec<Second>::get_schema()}};
  }
};

class Key {
 public:
  Key& set_required();
  /// Both ends are allowed.
  Key& set_range(double low, double high);
  Key& set_choices(std::vector<std::string> choices);
  Key& set_item_count(std::size_t items);
  /// Keeps the key out of the resolved config unless the user wrote it.
  Key& omit_unless_given();

 private:
  friend class Keys;
  friend class Section;
  friend Schema make_schema(Section& section);

  void validate_node(const Node& node) const;

  Schema rules_;
  bool only_if_given_ = false;
  std::function<void(const Node&)> read_;
  std::function<Node()> write_;
  Schema (*get_schema_)() = nullptr;
};

class Keys {
 public:
  template <class T>
  Key& operator()(const char* name, T& value, const char* help) {
    return add_key(
        name, help, [&value](const Node& node) { Codec<T>::read_value(node, value); },
        [&value] { return Codec<T>::write_value(value); }, &Codec<T>::get_schema);
  }

  /// An enum, or an optional one, spelled with the given words.
  template <class T>
  Key& add_enum_key(const char* name, T& value,
                    std::vector<std::pair<std::string, std::type_identity_t<T>>> words, const char* help) {
    std::vector<std::string> spellings;
    std::size_t current = words.size();
    for (const auto& word : words) {
      if (word.second == value) current = spellings.size();
      spellings.push_back(word.first);
    }
    return add_choice(name, help, spellings, current,
                      [&value, words](std::size_t index) { value = words[index].second; });
  }

  /// Takes every key that is not declared.
  template <class T>
  Key& add_remaining_keys(Named<T>& values, const char* help) {
    return (*this)("", values, help);
  }

 private:
  friend class Section;
  friend Schema make_schema(Section& section);

  Key& add_key(const char* name, const char* help, std::function<void(const Node&)> read,
               std::function<Node()> write, Schema (*schema)());
  Key& add_choice(const char* name, const char* help, const std::vector<std::string>& words,
                  std::size_t current, std::function<void(std::size_t)> set);

  std::list<Key> keys_;
};

}  // namespace deltabold::pipeline
