#include "deltabold/figures/text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace deltabold::figures {
namespace {

bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::string format_significant_digits(double value, int digits) {
  if (std::isnan(value)) return "n/a";
  if (value == 0) return "0";
  std::string scientific = fmt::format("{:.{}e}", value, digits - 1);
  if (std::isinf(value)) return scientific;
  const std::size_t mark = scientific.find('e');
  const int exponent = std::stoi(scientific.substr(mark + 1));
  if (exponent < -4 || exponent > 8) return fmt::format("{}e{}", scientific.substr(0, mark), exponent);
  return fmt::format("{:.{}f}", value, std::max(0, digits - 1 - exponent));
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", int(c));
    } else {
      // XML has no way to write most control characters.
      result += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
    }
  }
  return result;
}

double estimate_text_width(std::string_view text, double size) {
  double width = 0;
  for (const char c : text) {
    if (is_continuation_byte(c)) continue;
    const bool narrow = std::string_view(" .,:;()[]'ijltfrI-").find(c) != std::string_view::npos;
    const bool wide = (c >= 'A' && c <= 'Z') || c == 'm' || c == 'w' || static_cast<unsigned char>(c) > 127;
    width += narrow ? 0.31 : wide ? 0.76 : 0.56;
  }
  return width * size;
}

std::string truncate_text(std::string text, double size, double width) {
  if (estimate_text_width(text, size) <= width) return text;
  std::size_t head = 0;
  std::size_t tail = text.size();
  const auto join_ends = [&] { return text.substr(0, head) + "…" + text.substr(tail); };
  std::string best = join_ends();
  while (head < tail && estimate_text_width(join_ends(), size) <= width) {
    best = join_ends();
    if (head <= text.size() - tail) {
      for (++head; head < tail && is_continuation_byte(text[head]);) ++head;
    } else {
      for (--tail; tail > head && is_continuation_byte(text[tail]);) --tail;
    }
  }
  return best;
}

std::string format_rounded_number(double value) { return format_significant_digits(value, 3); }

std::string format_tenths(double value) { return fmt::format("{:.10g}", std::round(10 * value) / 10 + 0.0); }

std::string format_p_value(double p) { return format_significant_digits(p, p >= 0.01 ? 3 : 2); }

}  // namespace deltabold::figures
