#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace deltabold {

std::string_view trim_whitespace(std::string_view text);
std::string to_lower(std::string_view text);
std::string join_strings(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// A key that is equal for UTF-8 spellings that differ only in letter case, Unicode form or white space
/// (Unicode's NFKC_Casefold, without spaces). A space between two digits is kept.
std::string fold_spelling(std::string_view text);

/// The offset of the first byte that is not valid UTF-8, if any.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

/// The first `max_count` names and a count of the rest, for messages.
std::string format_truncated_list(const std::vector<std::string>& names, std::size_t max_count = 12);

/// Orders runs of digits by value, so that "run-2" comes before "run-10".
bool is_natural_less(std::string_view a, std::string_view b);

/// The remedy for an unknown name: the nearest valid one if any is close, and the list.
std::string suggest_name(std::string_view name, const std::vector<std::string>& valid);

/// The finite number that the whole of `text` spells, if any.
std::optional<double> parse_number(std::string_view text);

/// The shortest text that reads back as the same number; "n/a" for NaN.
std::string format_number(double value);
/// The same at the end of `text`, which spares large tables a string for each cell.
void append_number(std::string& text, double value);

}  // namespace deltabold
