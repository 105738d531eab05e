#include "deltabold/expr/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/core/text.hpp"

namespace deltabold::expr {
namespace {

bool has_literal(const Node& node, std::string_view text) {
  return (node.op == Op::text && node.text == text) ||
         std::ranges::any_of(node.arguments, [&](const Node& operand) { return has_literal(operand, text); });
}

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() > 2 && text.front() == open && text.back() == close;
}

std::string_view unwrap_list(std::string_view text) {
  if (!is_enclosed(text, '[', ']') || text.find(',') != std::string_view::npos) return text;
  text = text.substr(1, text.size() - 2);
  return is_enclosed(text, '\'', '\'') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::string make_spelling_key(std::string_view text) {
  std::string key = fold_spelling(unwrap_list(text));
  if (key.size() > 1 && key.back() == '.') key.pop_back();
  return key;
}

std::string get_numeral(const Value& value) {
  if (!parse_number(value.text)) return value.get_label();
  const std::size_t last = value.text.find_last_not_of('0');
  return last != std::string::npos && value.text[last] == '.' ? value.text.substr(0, last) : value.text;
}

bool is_no_response_marker(const Value& value) {
  static const std::set<std::string, std::less<>> markers{
      "[]",  "[none]", "<undefined>", "<missing>", "undefined",  "null",        "n/a",         "na",
      "nan", "<na>",   "#n/a",        "noresp",    "noresponse", "no_response", "no response", "timeout"};
  // Python writes "None". In lower case it may be an option that was on offer.
  return !value.is_number() && (value.text == "None" || markers.contains(to_lower(value.text)));
}

bool has_text_literal(const Expression& expression, std::string_view text) {
  return has_literal(expression.get_root(), text);
}

InputError make_spelling_error(const SourceLocation& location, const std::string& source,
                               const std::string& first, const std::string& second) {
  return {
      "inconsistent_spelling", location,
      fmt::format("{}: \"{}\" and \"{}\" differ only in spelling (letter case, Unicode form, white space or "
                  "notation)",
                  source, first, second),
      fmt::format("spell each category in one way; or write fold({0}) if they are one category, or "
                  "exact({0}) if they are two",
                  source)};
}

std::optional<std::string> SpellingIndex::add_label(const Value& value) {
  if (value.is_number() || value.is_missing()) return std::nullopt;
  const auto [entry, is_new] = first_by_text_.try_emplace(value.text);
  if (is_new)
    entry->second = first_by_key_.try_emplace(make_spelling_key(value.text), value.text).first->second;
  return entry->second == value.text ? std::nullopt : std::optional(entry->second);
}

void SpellingIndex::check_column(const Expression& expression, const Column& values,
                                 const std::function<SourceLocation(std::size_t row)>& get_location) {
  if (expression.get_root().op == Op::exact) return;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (const std::optional<std::string> first = add_label(values[row]))
      throw make_spelling_error(get_location(row), expression.get_source(), values[row].text, *first);
  }
}

}  // namespace deltabold::expr
