#include "pipeline/config/node.hpp"

#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "deltabold/io/file.hpp"

namespace deltabold::pipeline {
namespace {

constexpr std::size_t limit_mb = 1;
constexpr int max_nesting_depth = 32;
// Counted after aliases are expanded, which can multiply a small file without end.
constexpr std::size_t max_node_count = 200'000;
constexpr std::size_t max_text_size = 20'000'000;

InputError make_size_limit_error(const SourceLocation& location) {
  return {"limit_exceeded", location,
          fmt::format("the document is over the limit of {} levels or {} values", max_nesting_depth,
                      max_node_count),
          "simplify it, and check that no alias repeats itself"};
}

class Converter {
 public:
  explicit Converter(std::string file) : file_(std::move(file)) {}

  SourceLocation at(const YAML::Mark& mark) const { return {file_, mark.line + 1, mark.column + 1}; }

  Node convert_node(const YAML::Node& source, int depth) {
    Node node{.location = at(source.Mark())};
    text_ += source.Scalar().size();
    if (depth > max_nesting_depth || ++nodes_ > max_node_count || text_ > max_text_size)
      throw make_size_limit_error(node.location);
    if (source.IsScalar()) {
      node.kind = Node::Kind::scalar;
      node.text = source.Scalar();
    } else if (source.IsSequence()) {
      node.kind = Node::Kind::list;
      for (const YAML::Node& item : source) node.items.push_back(convert_node(item, depth + 1));
    } else if (source.IsMap()) {
      node.kind = Node::Kind::map;
      convert_entries(source, depth, node);
    }
    return node;
  }

 private:
  void convert_entries(const YAML::Node& source, int depth, Node& map) {
    std::map<std::string, int> lines;
    std::vector<Node> merged;
    for (const auto& entry : source) {
      const Node key = convert_node(entry.first, depth + 1);
      if (key.kind != Node::Kind::scalar) {
        throw InputError("invalid_config", key.location, "a key must be a name",
                         "put a value that starts with { or [ in 'quotes'");
      }
      if (const auto [earlier, is_new] = lines.emplace(key.text, key.location.line); !is_new) {
        throw InputError("invalid_config", key.location,
                         fmt::format("the key \"{}\" is repeated from line {}", key.text, earlier->second),
                         "remove or rename one of them");
      }
      Node value = convert_node(entry.second, depth + 1);
      if (value.kind == Node::Kind::empty) value.location = key.location;
      if (key.text == "<<" && value.kind == Node::Kind::map) {
        merged = std::move(value.items);
        continue;
      }
      value.key = key.text;
      value.key_location = key.location;
      map.items.push_back(std::move(value));
    }
    std::erase_if(merged, [&](const Node& item) { return lines.contains(item.key); });
    map.items.insert(map.items.begin(), merged.begin(), merged.end());
  }

  std::string file_;
  std::size_t nodes_ = 0;
  std::size_t text_ = 0;
};

struct NullEventHandler : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

/// At a comma outside any bracket, yaml-cpp finds empty documents without end.
void require_finite_document(const std::string& text, const std::filesystem::path& file) {
  constexpr int max_document_count = 100;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  NullEventHandler handler;
  for (int documents = 0; parser.HandleNextDocument(handler); ++documents) {
    if (documents == max_document_count)
      throw InputError("invalid_config", {file}, "this is not one YAML document",
                       "remove any comma that stands outside brackets and quotes, and any --- line");
  }
}

void emit_node(YAML::Emitter& out, const Node& node, const std::filesystem::path& base) {
  const auto is_scalar = [](const Node& item) { return item.kind == Node::Kind::scalar; };
  switch (node.kind) {
    case Node::Kind::empty:
      out << YAML::Null;
      break;
    case Node::Kind::scalar:
      out << node.text;
      break;
    case Node::Kind::path:
      out << std::filesystem::proximate(std::filesystem::absolute(node.text), std::filesystem::absolute(base))
                 .string();
      break;
    case Node::Kind::list:
      out << (std::ranges::all_of(node.items, is_scalar) ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
      for (const Node& item : node.items) emit_node(out, item, base);
      out << YAML::EndSeq;
      break;
    case Node::Kind::map:
      out << (node.items.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
      for (const Node& item : node.items) emit_node(out << YAML::Key << item.key << YAML::Value, item, base);
      out << YAML::EndMap;
      break;
  }
}

}  // namespace

const Node* Node::find_child(std::string_view name) const {
  const auto match = std::ranges::find(items, name, &Node::key);
  return kind == Kind::map && match != items.end() ? &*match : nullptr;
}

void Node::set_child(std::string name, Node value) {
  if (value.kind == Kind::empty) return;
  value.key = std::move(name);
  items.push_back(std::move(value));
}

Node read_yaml(const std::filesystem::path& file) { return parse_yaml(io::read_text(file, limit_mb), file); }

Node parse_yaml(const std::string& text, const std::filesystem::path& file) {
  Converter converter(file);
  try {
    std::vector<Node> documents;
    require_finite_document(text, file);
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsNull()) documents.push_back(converter.convert_node(document, 0));
    }
    if (documents.empty())
      throw InputError("invalid_config", {file}, "the file is empty", "check that it was saved");
    if (documents.size() > 1)
      throw InputError("invalid_config", documents[1].location, "a second document starts here",
                       "remove the --- line");
    return std::move(documents[0]);
  } catch (const YAML::DeepRecursion& error) {
    throw make_size_limit_error(converter.at(error.mark));
  } catch (const YAML::Exception& error) {
    throw InputError(
        "invalid_config", converter.at(error.mark), "this is not valid YAML: " + error.msg,
        "indent with spaces, close each bracket, and put 'quotes' around a value that starts with "
        "` \" { or *, or that holds a comma inside {...}");
  }
}

std::string to_yaml(const Node& node, const std::filesystem::path& base) {
  YAML::Emitter out;
  emit_node(out, node, base);
  return std::string(out.c_str()) + "\n";
}

}  // namespace deltabold::pipeline
