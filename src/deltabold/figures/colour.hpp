#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

/// Colours that stay apart under the common kinds of colour blindness.
namespace deltabold::figures {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  /// "#0072b2".
  std::string to_hex() const;
  bool is_dark() const { return 0.3 * red + 0.59 * green + 0.11 * blue < 128; }
};

inline constexpr Colour black{0, 0, 0};
inline constexpr Colour text_colour{33, 37, 41};
inline constexpr Colour grey{108, 114, 122};
inline constexpr Colour light_grey{222, 225, 229};
inline constexpr Colour white{255, 255, 255};

/// Okabe and Ito's palette, which repeats after seven.
Colour get_category_colour(std::size_t index);

/// Evenly spaced colours, and those between them.
struct Ramp {
  std::vector<Colour> stops;

  /// `fraction` is clamped to [0, 1].
  Colour interpolate_colour(double fraction) const;
  std::vector<Colour> sample_levels(std::size_t count) const;
};

Ramp make_warm_ramp();
Ramp make_cool_ramp();
/// From blue through white to red.
Ramp make_diverging_ramp();
/// From dark violet through green to yellow, evenly in lightness.
Ramp make_sequential_ramp();

}  // namespace deltabold::figures
