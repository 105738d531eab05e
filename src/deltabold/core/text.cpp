#include "deltabold/core/text.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "deltabold/core/edit_distance.hpp"

namespace deltabold {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The index of the first non-ASCII byte from `index` on, or the size of `text`.
std::size_t skip_ascii(std::string_view text, std::size_t index) {
  for (std::uint64_t word = 0; index + sizeof word <= text.size(); index += sizeof word) {
    std::memcpy(&word, text.data() + index, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (index < text.size() && static_cast<unsigned char>(text[index]) < 0x80) ++index;
  return index;
}

/// NFKC_Casefold, which also maps every Unicode space to U+0020.
std::string fold_case(std::string_view text) {
  if (skip_ascii(text, 0) == text.size()) return to_lower(text);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                  UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  // File names need not be valid UTF-8.
  return size < 0 ? to_lower(text) : std::string(reinterpret_cast<const char*>(bytes), size);
}

/// Removes the leading digits from `text` and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

}  // namespace

std::string_view trim_whitespace(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string to_lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string join_strings(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string fold_spelling(std::string_view text) {
  std::string key;
  bool follows_space = false;
  for (const char c : fold_case(text)) {
    const bool is_space = c == ' ' || (c >= '\t' && c <= '\r');
    if (follows_space && is_digit(c) && !key.empty() && is_digit(key.back())) key += ' ';
    if (!is_space) key += c;
    follows_space = is_space;
  }
  return key;
}

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (std::size_t index = skip_ascii(text, 0); index < text.size();) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(bytes + index, static_cast<utf8proc_ssize_t>(text.size() - index), &code_point);
    if (length < 0) return index;
    index = skip_ascii(text, index + length);
  }
  return std::nullopt;
}

std::string format_truncated_list(const std::vector<std::string>& names, std::size_t max_count) {
  if (names.size() <= max_count) return join_strings(names);
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + max_count, ", "),
                     names.size() - max_count);
}

bool is_natural_less(std::string_view a, std::string_view b) {
  const bool tie_break = a < b;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_digits(a);
      const std::string_view y = take_digits(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (a[0] != b[0]) {
      return a.substr(0, 1) < b.substr(0, 1);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() == b.empty() ? tie_break : a.empty();
}

std::string suggest_name(std::string_view name, const std::vector<std::string>& valid) {
  if (valid.empty()) return "remove it: there is nothing to choose from";
  const std::string lowercase_name = to_lower(name.substr(0, 100));
  const std::string* nearest = nullptr;
  std::size_t min_distance = 3 + lowercase_name.size() / 4;
  for (const std::string& candidate : valid) {
    const std::size_t distance = compute_edit_distance(lowercase_name, to_lower(candidate));
    if (distance < min_distance) {
      min_distance = distance;
      nearest = &candidate;
    }
  }
  const std::string list = format_truncated_list(valid, 30);
  if (nearest == nullptr) return "use one of: " + list;
  return fmt::format("did you mean \"{}\"? Use one of: {}", *nearest, list);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string format_number(double value) {
  std::string text;
  append_number(text, value);
  return text;
}

void append_number(std::string& text, double value) {
  if (value == 0) {
    text += '0';
  } else if (std::isnan(value)) {
    text += "n/a";
  } else {
    std::array<char, 32> digits;
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value) - digits.data());
  }
}

}  // namespace deltabold
