#pragma once

#include <string>
#include <string_view>

namespace deltabold::figures {

/// Text that stays text in HTML and XML, between tags or in an attribute.
std::string escape_markup(std::string_view text);

/// About how wide it is in a sans-serif font of that size.
double estimate_text_width(std::string_view text, double size);
/// With an ellipsis for its middle, if it is wider than `width`.
std::string truncate_text(std::string text, double size, double width);

/// To three significant digits, but with every digit before the point. NaN is "n/a".
std::string format_rounded_number(double value);
/// To one decimal, which a whole number does without.
std::string format_tenths(double value);
/// To two significant digits, or three from 0.01 up, so that 0.0504 does not read as 0.05.
std::string format_p_value(double p);

}  // namespace deltabold::figures
