#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "deltabold/expr/evaluate.hpp"

namespace deltabold::expr {

/// Equal for texts that differ only in letter case, Unicode form, white space, a final period or the brackets
/// of a one-item list as PsychoPy writes it, such as ['left'].
std::string make_spelling_key(std::string_view text);

/// A number's text without a suffix such as ".0", so that only variants such as "01" and "1.10" differ.
std::string get_numeral(const Value& value);

/// Whether it is a text that logging programs write for no response, such as None or [].
bool is_no_response_marker(const Value& value);

/// Whether the expression has a quoted literal with exactly this text.
bool has_text_literal(const Expression& expression, std::string_view text);

/// The error for two spellings that may or may not be one label. `source` is the expression to wrap.
InputError make_spelling_error(const SourceLocation& location, const std::string& source,
                               const std::string& first, const std::string& second);

/// Detects text labels that differ only in spelling, over any number of columns.
class SpellingIndex {
 public:
  /// Returns the different spelling of this label that was added first, if any.
  std::optional<std::string> add_label(const Value& value);
  /// Adds `values`, which `expression` gave, and throws at the first row that has a second spelling.
  /// An expression of the form exact(x) is not checked.
  void check_column(const Expression& expression, const Column& values,
                    const std::function<SourceLocation(std::size_t row)>& get_location);

 private:
  std::unordered_map<std::string, std::string> first_by_key_;
  std::unordered_map<std::string, std::string> first_by_text_;
};

}  // namespace deltabold::expr
